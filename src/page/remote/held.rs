//! The keys and buttons that an outside DevTools client has down, which come up when it goes.

use std::collections::HashMap;

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchMouseEventParams};
use serde_json::{Value, json};

use crate::browser::Cdp;
use crate::page::devtools::text;

const MOST_HELD: usize = 200;

/// By DevTools session and key or button: the command's parameters as it went down.
#[derive(Default)]
pub struct Held(HashMap<(String, String), Value>);

impl Held {
    pub fn note(&mut self, session: &str, params: &Value) {
        let which = params.get("button").or(params.get("code")).map_or(text(&params["key"]), text);
        let key = (session.to_owned(), which.to_owned());
        match text(&params["type"]) {
            "mousePressed" | "keyDown" | "rawKeyDown" if self.0.len() < MOST_HELD => self.0.insert(key, params.clone()),
            "mouseReleased" | "keyUp" => self.0.remove(&key),
            _ => None,
        };
    }

    /// Resolves once the pages have heard, since a session that is detached delivers nothing more.
    pub async fn release(self, cdp: &Cdp) {
        for ((session, _), mut params) in self.0 {
            params["type"] = if params["type"] == "mousePressed" { "mouseReleased" } else { "keyUp" }.into();
            // Outside the page, a release clicks no control.
            (params["x"], params["y"]) = (json!(-1), json!(-1));
            (params["buttons"], params["modifiers"], params["text"]) = Default::default();
            if let Ok(event) = serde_json::from_value::<DispatchKeyEventParams>(params.clone()) {
                let _ = cdp.send(Some(&session), event).await;
            } else if let Ok(event) = serde_json::from_value::<DispatchMouseEventParams>(params) {
                let _ = cdp.send(Some(&session), event).await;
            }
        }
    }
}

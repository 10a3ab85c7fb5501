//! What pages have written to the console since the last action's result.

use std::sync::Mutex;

use serde_json::Value;

use super::devtools::{Devtools, push_latest, text};
use crate::types::ConsoleMessage;

#[derive(Default)]
pub struct Console(Mutex<Vec<ConsoleMessage>>);

impl Console {
    pub fn add(&self, level: &str, text: String) {
        push_latest(&mut self.0.lock().unwrap(), ConsoleMessage { level: level.into(), text });
    }

    pub fn take(&self) -> Vec<ConsoleMessage> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn on_event(&self, devtools: &Devtools, event: &str, params: &Value) {
        let shown = |object: &Value| match object.get("value").or(object.get("description")) {
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
            None => text(&object["type"]).to_owned(),
        };
        let (level, message) = match event {
            "consoleAPICalled" => {
                let arguments = params["args"].as_array().into_iter().flatten().map(shown);
                (text(&params["type"]), arguments.collect::<Vec<_>>().join(" "))
            }
            "exceptionThrown" => ("error", shown(&params["exceptionDetails"]["exception"])),
            _ => return,
        };

        self.add(level, devtools.page_text(&message.into(), 500));
    }
}

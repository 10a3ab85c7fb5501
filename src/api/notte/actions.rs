//! Notte's actions as ours.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use chrono::Utc;
use serde_json::{Value, json};

use super::wire::{Answer, cloud_only};
use super::{pages, selectors};
use crate::api::auth::Held;
use crate::api::extract::Body;
use crate::api::services::App;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::executor::by_hand;
use crate::sessions::LiveSession;
use crate::store::Window;
use crate::types::{Action, ElementState, Outcome, safe_file_name};

/// With a vault, Notte replaces these exact values.
pub const STAND_INS: [(&str, &str); 8] = [
    ("user@example.org", "{{vault.email}}"),
    ("cooljohnny1567", "{{vault.username}}"),
    ("mycoolpassword", "{{vault.password}}"),
    ("999779", "{{vault.totp}}"),
    ("John Doe", "{{vault.card_name}}"),
    ("4242 4242 4242 4242", "{{vault.card_number}}"),
    ("[CardCVVPlaceholder]", "{{vault.card_cvc}}"),
    ("[CardExpirationPlaceholder]", "{{vault.card_expiry}}"),
];

struct Driver<'a> {
    app: &'a App,
    session: &'a Arc<LiveSession>,
}

impl Driver<'_> {
    /// Notte has no action for a dialog, so one is dismissed, and the action that opened it has not had its way.
    async fn act(&self, action: Value) -> Result<Outcome> {
        let result = by_hand::act(&self.app.sessions, self.session, &Action::parse(action)?).await?;
        if let Some(dialog) = result.observation.dialog {
            by_hand::act(&self.app.sessions, self.session, &Action::Dialog { accept: false, text: None }).await?;
            return Err(Error::upstream(
                ErrorCode::ActionFailed,
                format!("the page asked {:?}, which was dismissed", dialog.message),
            ));
        }
        result.outcome.required()
    }

    /// `action` aimed at the element that `notte` names.
    async fn aimed(&self, notte: &Value, mut action: Value) -> Result<Value> {
        match (notte["id"].as_str().filter(|id| !id.is_empty()), selectors::translate(&notte["selector"])) {
            (_, Some(selector)) => action["selector"] = selector.into(),
            (Some(id), None) => {
                if self.session.aliases.lock().unwrap().is_empty() {
                    pages::number_elements(self.session, false).await?;
                }
                let known = self.session.aliases.lock().unwrap().get(id).cloned();
                action["ref"] =
                    known.ok_or_else(|| Error::invalid(format!("the last observation has no element {id}")))?.into();
            }
            (None, None) => {}
        }
        Ok(action)
    }

    fn text(&self, value: &Value) -> Value {
        let stand_in =
            STAND_INS.iter().find(|(stand_in, _)| value == stand_in && self.session.settings.vault_id.is_some());
        stand_in.map_or(value.clone(), |(_, placeholder)| (*placeholder).into())
    }

    async fn fill(&self, notte: &Value) -> Result<Value> {
        let mut value = self.text(&notte["value"]);
        if notte["clear_before_fill"] == false {
            let field = self.act(self.aimed(notte, json!({"type": "hover"})).await?).await?.target.unwrap_or_default();
            let held = field.value.clone().unwrap_or_default();
            if held.ends_with('…') || field.is(ElementState::Filled) {
                return Err(Error::invalid("what this field holds cannot be read back, so nothing can be added to it"));
            }
            value = format!("{held}{}", value.as_str().map_or_else(|| value.to_string(), Into::into)).into();
        }
        Ok(json!({"type": "fill", "value": value, "submit": notte["press_enter"]}))
    }

    async fn fill_form(&self, values: &Value) -> Result<()> {
        for (key, value) in values.as_object().into_iter().flatten() {
            let (selector, value) = (selectors::form_field(key), self.text(value));
            let field = self.act(json!({"type": "hover", "selector": selector})).await?.target.unwrap_or_default();
            self.act(json!({"type": if field.options.is_some() { "select" } else { "fill" }, "ref": field.r#ref, "value": value})).await?;
        }
        Ok(())
    }

    async fn file_named(&self, path: &Value) -> Result<Value> {
        let name = safe_file_name(path.as_str().unwrap_or_default());
        let files = self.app.store.files(&self.session.id, &Window { before: None, limit: i64::MAX }).await?;
        let file = files.into_iter().find(|file| file.name == name);
        file.map(|file| json!([file.id]))
            .ok_or_else(|| Error::invalid(format!("no file named {name:?} was uploaded to this session")))
    }

    /// Returns the action's `data`.
    async fn execute(&self, notte: &Value) -> Result<Value> {
        let kind = notte["type"].as_str().unwrap_or_default();
        let action = match kind {
            "click" | "download_file" => json!({"type": "click"}),
            "fill" | "fallback_fill" | "multi_factor_fill" => self.fill(notte).await?,
            "check" => json!({"type": "check", "checked": notte["value"]}),
            "select_dropdown_option" => json!({"type": "select", "value": self.text(&notte["value"])}),
            "upload_file" => json!({"type": "upload", "file_ids": self.file_named(&notte["file_path"]).await?}),
            "goto" => json!({"type": "goto", "url": notte["url"]}),
            "goto_new_tab" => json!({"type": "new_tab", "url": notte["url"]}),
            "switch_tab" => {
                let tab = self
                    .session
                    .page
                    .live_state()?
                    .tabs
                    .into_iter()
                    .nth(notte["tab_index"].as_u64().unwrap_or(u64::MAX) as usize);
                json!({"type": "switch_tab", "tab": tab.ok_or_else(|| Error::invalid("there is no tab at that index"))?.id})
            }
            "close_tab" | "reload" | "go_back" | "go_forward" => json!({"type": kind.trim_start_matches("go_")}),
            "wait" => json!({"type": "wait", "ms": notte["time_ms"]}),
            "press_key" => json!({"type": "press", "key": notte["key"]}),
            "scroll_up" | "scroll_down" => {
                json!({"type": "scroll", "direction": kind.trim_start_matches("scroll_"), "amount": notte["amount"]})
            }
            "evaluate_js" => {
                json!({"type": "evaluate", "expression": format!("({}\n)({})", include_str!("evaluate.js"), notte["code"])})
            }
            "scrape" => return pages::scrape_session(self.app, self.session, notte).await,
            "form_fill" => return self.fill_form(&notte["value"]).await.map(|()| Value::Null),
            "captcha_solve" | "email_read" | "email_verification_read" | "sms_read" => return Err(cloud_only(kind)),
            _ => return Err(Error::invalid(format!("{kind:?} is not an action that a session can execute"))),
        };
        let submits = notte["press_enter"] == true && action["type"] != "fill";
        let outcome = self.act(self.aimed(notte, action).await?).await?;
        if submits {
            self.act(json!({"type": "press", "key": "Enter"})).await?;
        }
        match (kind, json!(outcome.value)) {
            ("download_file", _) if outcome.effects.downloads.is_empty() => {
                Err(Error::upstream(ErrorCode::ActionFailed, "it was clicked, and no file came"))
            }
            ("evaluate_js", Value::String(text)) => Ok(json!({"markdown": text})),
            ("evaluate_js", other) => Ok(json!({"markdown": other.to_string()})),
            _ => Ok(Value::Null),
        }
    }
}

pub async fn execute(State(app): State<App>, Held(session): Held, Body(action): Body<Value>) -> Answer {
    let mut result = json!({"started_at": Utc::now(), "action": action, "success": true, "message": "done"});
    match (Driver { app: &app, session: &session }).execute(&action).await {
        Ok(data) => result["data"] = data,
        Err(error)
            if error.kind == Kind::Unavailable
                || matches!(error.code, ErrorCode::SessionBusy | ErrorCode::Internal) =>
        {
            return Err(error);
        }
        Err(Error { kind, message, .. }) => {
            let error_type = if kind == Kind::Invalid { "InvalidActionError" } else { "ActionExecutionError" };
            result["exception_detail"] = json!({"error_type": error_type, "dev_message": message, "user_message": message, "agent_message": message});
            (result["success"], result["message"]) = (false.into(), message.into());
        }
    }
    result["ended_at"] = json!(Utc::now());
    Ok(Json(result))
}

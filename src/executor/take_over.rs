//! What a person does in the live view.

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::by_hand::execute_watched;
use super::demonstration::Watcher;
use crate::error::{Error, Result};
use crate::ids::FileId;
use crate::json::convert;
use crate::sessions::{LiveSession, Sessions};
use crate::types::Action;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Message {
    /// One of a browser's own buttons.
    Action {
        action: Value,
    },
    /// The answer to a picker.
    Pick {
        r#ref: String,
        value: String,
        is_option: bool,
    },
    Files {
        file_ids: Vec<FileId>,
    },
    SignIn {
        username: String,
        password: String,
    },
    #[serde(other)]
    MouseOrKeys,
}

async fn perform(session: &LiveSession, action: &Action) -> Result<()> {
    session.page.network.log().persons_input = Some(Instant::now());
    execute_watched(session, action, false).await?.0.required().map(drop)
}

async fn pass_on(session: &LiveSession, message: &Value) -> Result<Option<Value>> {
    let (prompts, input) = (&session.page.prompts, convert(message.clone())?);
    let [x, y] = ["x", "y"].map(|axis| message[axis].as_f64().unwrap_or_default());
    if matches!(message["type"].as_str(), Some("down" | "key" | "text")) {
        prompts.close_chooser();
    }
    if message["type"] == "down"
        && message["pickers"] == true
        && let Some(picker) = prompts.picker_at(x, y).await
    {
        return Ok(Some(json!({"picker": picker, "x": x, "y": y})));
    }
    let copies = message["key"].as_str().is_some_and(|key| ["control+c", "control+x"].contains(&&*key.to_lowercase()));
    let copied = if copies { prompts.selected_text().await } else { Ok(None) };
    match session.demonstration.lock().await.as_mut().map(|shown| Watcher { session, shown }) {
        Some(mut watcher) => {
            watcher.before_input(message).await?;
            session.page.input(input).await?;
            watcher.after_input(message).await;
        }
        None => session.page.input(input).await?,
    }
    Ok(copied?.map(|text| json!({"copied": text})))
}

/// Returns what the viewer is to show or do in the browser's place, if anything.
pub async fn obey(sessions: &Sessions, session: &LiveSession, message: &Value) -> Result<Option<Value>> {
    let _turn = sessions.drive(session).await?;
    session.mark_changed();
    match convert(message.clone())? {
        Message::MouseOrKeys => return pass_on(session, message).await,
        Message::Action { action } => {
            let action = Some(Action::parse(action)?).filter(Action::operates_browser);
            let why = "the live view takes only actions on addresses, history, tabs and dialogs";
            perform(session, &action.ok_or_else(|| Error::invalid(why))?).await?;
        }
        // A link's holder may type, but not from the vault.
        Message::Pick { value, .. } if value.contains("{{") => {
            return Err(Error::invalid("a picker takes no placeholder"));
        }
        Message::Pick { r#ref, value, is_option } => {
            let action = json!({"type": if is_option { "select" } else { "fill" }, "ref": r#ref, "value": value});
            perform(session, &Action::parse(action)?).await?;
        }
        Message::Files { file_ids } => {
            session.page.network.log().persons_input = Some(Instant::now());
            if let Some(shown) =
                session.demonstration.lock().await.as_mut().filter(|_| session.page.prompts.chooser().is_some())
            {
                Watcher { session, shown }.chose_files(file_ids.clone())?;
            }
            session.page.prompts.choose_files(&file_ids).await?;
        }
        Message::SignIn { username, password } => {
            if session.demonstration.lock().await.is_some() {
                return Err(Error::invalid(
                    "a function cannot learn this sign-in; put the login in the session's vault",
                ));
            }
            session.page.prompts.give_login(username, password).await?;
            perform(session, &Action::Reload {}).await?;
        }
    }
    Ok(None)
}

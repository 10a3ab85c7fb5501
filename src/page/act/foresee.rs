//! What an action would press and send, found out without performing it.

use std::time::Duration;

use serde_json::json;

use crate::page::engine::{Engine, resolve};
use crate::types::{Action, Chord, Element};

/// How long a page has to answer before anything is done to it.
pub const FIRST_ANSWER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Foresight {
    /// The element that a click or a key would operate.
    pub pressed: Option<Element>,
    /// Where a form would be sent by POST.
    pub post: Option<String>,
}

/// Empty if the page cannot say, since the action will then fail with the cause.
pub async fn foresee(engine: &Engine, action: &Action) -> Foresight {
    let enter = match action {
        // A drop-down is opened by a press, which on any other button would do what that button does.
        Action::Click { .. } | Action::Select { .. } => false,
        Action::Fill { submit: Some(true), .. } => true,
        Action::Press { key, .. } => Chord::parse(key).is_ok_and(|chord| chord.is_enter()),
        _ => return Foresight::default(),
    };
    let look = async {
        let (target, pressed) =
            resolve(engine, &action.place()).await?.map(|found| (found.target, found.element)).unzip();
        let mut post: Option<String> = None;
        if enter || matches!(action, Action::Click { .. }) && target.is_some() {
            let frame = target.as_ref().map_or_else(|| engine.main_frame(), |target| Ok(target.frame.clone()))?;
            let question = json!({"ref": target.map(|target| target.r#ref), "enter": enter});
            post = engine.call(&frame, "postTarget", question).await?;
        }
        Ok(Foresight { pressed, post: post.map(|url| engine.redactor().text(&url).into_owned()) })
    };
    engine.tabs.in_time(FIRST_ANSWER, look).await.unwrap_or_default()
}

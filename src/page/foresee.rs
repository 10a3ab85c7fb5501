//! What an action would press and send, found out without performing it.

use serde_json::json;

use super::act::FIRST_ANSWER;
use super::keyboard::Chord;
use super::{Action, Element, Page, within};

#[derive(Default)]
pub struct Foresight {
    /// The element that a click or a key would operate.
    pub pressed: Option<Element>,
    /// Where a form would be sent by POST.
    pub post: Option<String>,
}

impl Page {
    /// Empty if the page cannot say, since the action will then fail with the cause.
    pub async fn foresee(&self, action: &Action) -> Foresight {
        let enter = match action {
            Action::Click { .. } => false,
            Action::Fill { submit: Some(true), .. } => true,
            Action::Press { key, .. } => Chord::parse(key).is_ok_and(|chord| chord.is_enter()),
            _ => return Foresight::default(),
        };
        let look = async {
            let (target, pressed) = self.resolve(&action.place()).await?.unzip();
            let mut post: Option<String> = None;
            if enter || matches!(action, Action::Click { .. }) && target.is_some() {
                let frame = target.as_ref().map_or_else(|| self.main_frame(), |target| Ok(target.frame.clone()))?;
                let question = json!({"ref": target.map(|target| target.r#ref), "enter": enter});
                post = self.call(&frame, "postTarget", question).await?;
            }
            let post = post.map(|url| self.redactor.text(&url).into_owned());
            Ok(Foresight { pressed: pressed.map(|(element, _)| element), post })
        };
        self.unless_interrupted(within(FIRST_ANSWER, "no answer", look)).await.unwrap_or_default()
    }
}

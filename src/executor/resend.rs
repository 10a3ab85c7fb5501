//! Keeping a model that takes over from sending again what a script or function sent last.

use crate::error::{Error, ErrorCode};
use crate::evidence::complaints;
use crate::page::{Foresight, Page};
use crate::types::{Action, Element, Observation, Outcome};

pub struct LastSent {
    /// `METHOD url`.
    request: String,
    control: Option<Element>,
    /// The page's address and headings then. The next step of a wizard has others.
    landmarks: Vec<String>,
}

fn landmarks(page: &Observation) -> Vec<String> {
    page.tree.headings().into_iter().chain([page.url.clone()]).collect()
}

impl LastSent {
    /// What an action on `page` sent, if anything.
    pub fn of(outcome: &Outcome, page: &Observation) -> Option<Self> {
        let request = outcome.effects.own_writes().first()?.clone();
        Some(Self { request, control: outcome.target.clone(), landmarks: landmarks(page) })
    }

    /// Why the action must not go ahead. What the site has turned down may be sent again.
    pub async fn forbid(&self, page: &Page, seen: &Observation, action: &Action) -> Option<Error> {
        if complaints(&seen.tree) > 0 {
            return None;
        }
        let Foresight { pressed, post } = page.actor.foresee(action).await;
        let controls = pressed.as_ref().zip(self.control.as_ref());
        if controls.is_some_and(|(now, then)| now.role == "button" && then.role == "button" && now.name != then.name) {
            return None;
        }
        // What a page's script will send cannot be foreseen, so there it is the same press that counts.
        let around = landmarks(seen);
        let same_press = controls.is_some_and(|(now, then)| now.is_named_like(then))
            && self.landmarks.iter().all(|landmark| around.contains(landmark));
        let repeats = same_press || post.is_some_and(|url| self.request == format!("POST {url}"));
        let message = format!("the script already sent {}; look for its result, or ask a person", self.request);
        repeats.then(|| Error::conflict(ErrorCode::AlreadySent, message))
    }
}

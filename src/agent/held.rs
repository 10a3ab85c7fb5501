//! Asking a person about each write that is held. A page writes when it likes, so this goes on beside the run's steps.

use std::convert::Infallible;
use std::sync::Mutex;

use super::journal::Journal;
use crate::error::Result;
use crate::ids::WaitId;
use crate::page::Page;
use crate::text::clip;
use crate::types::{Command, Element, HeldRequest, Observation, Resumption, Step, WEBSOCKET, Waiting, Written};

/// The actions that a question is about.
#[derive(Clone, Default)]
pub struct Doing {
    step: u32,
    reason: Option<String>,
    actions: Vec<Written<Command>>,
    targets: Vec<Element>,
}

impl Doing {
    pub fn of(step: &Step, actions: Vec<Written<Command>>, page: &Observation) -> Self {
        let refs: Vec<String> = actions.iter().filter_map(|command| command.page_action()?.place().r#ref).collect();
        let named = page.elements.iter().filter(|element| refs.contains(&element.r#ref));
        let targets = named.map(|element| (**element).clone()).collect();
        Self { step: step.number, reason: step.reason.clone(), actions, targets }
    }

    pub fn question(self, cause: String, request: Option<HeldRequest>) -> Waiting {
        let (Self { step, reason, actions, targets }, id) = (self, Some(WaitId::generate()));
        Waiting::Approval { id, step: step.max(1), cause, reason, actions, targets, request: request.map(Box::new) }
    }
}

/// What the steps and the questions about writes tell each other.
#[derive(Default)]
pub struct Desk {
    last_done: Mutex<Doing>,
    messages: Mutex<Vec<String>>,
}

impl Desk {
    pub(super) fn note(&self, doing: Doing) {
        *self.last_done.lock().unwrap() = doing;
    }

    pub(super) fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }

    /// Ends only if the run must.
    pub async fn ask_about_writes(&self, page: &Page, journal: &dyn Journal) -> Result<Infallible> {
        loop {
            let (order, request) = page.guard.next_question().await?;
            let what = match &*request.method {
                WEBSOCKET => format!("opens a WebSocket to {}, whose messages cannot be checked", request.url),
                method => format!("sends {method} {}", clip(&request.url, 200)),
            };
            let cause =
                format!("the page {what}. If that changes nothing, add {:?} to `safe_requests`", request.endpoint);
            let waiting = self.last_done.lock().unwrap().clone().question(cause, Some(request));
            let Resumption { approve, remember, message, .. } = journal.wait(waiting).await?;
            self.messages.lock().unwrap().extend(message);
            page.guard.answer(order, approve == Some(true), remember);
        }
    }
}

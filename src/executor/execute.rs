//! Carrying out an action: permissions, approval, the journal, the page, and then the ledger.

use std::sync::Arc;

use super::permissions::{Permissions, amounts};
use super::resend::LastSent;
use super::supervisor::Supervisor;
use crate::content::Document;
use crate::error::{Error, ErrorCode, Result};
use crate::evidence::Ledger;
use crate::page::{Order, Page, ReadOptions, Secrets};
use crate::types::{Action, ActionRecord, ActionStatus, ActionValue, Approval, FailedRequest, Observation, Outcome};
use crate::vault::Keyring;

/// An action, and how it came to be asked for.
#[derive(Clone, Copy)]
pub struct Intent<'a> {
    pub action: &'a Action,
    /// A model reads pages that may try to steer it, so it is trusted less than the caller.
    pub by_model: bool,
    /// Whether it was declared to send, buy or delete.
    pub flagged: bool,
    /// The step that the ledger credits with what it shows.
    pub step: u32,
}

pub struct Executor<'a> {
    pub page: &'a Page,
    pub keyring: &'a Keyring,
    pub ledger: Ledger,
    permissions: Permissions,
    observation: Observation,
    has_acted_since_observing: bool,
    last_sent: Option<LastSent>,
    /// Where this executor's part of the request log begins.
    first_request: Order,
}

impl<'a> Executor<'a> {
    pub fn new(page: &'a Page, keyring: &'a Keyring, permissions: Permissions) -> Self {
        Self {
            page,
            keyring,
            ledger: Ledger::default(),
            permissions,
            observation: Observation::default(),
            has_acted_since_observing: false,
            last_sent: None,
            first_request: page.network.log().mark(),
        }
    }

    /// The page as it was last observed.
    pub fn observation(&self) -> &Observation {
        &self.observation
    }

    pub fn has_acted_since_observing(&self) -> bool {
        self.has_acted_since_observing
    }

    /// Looks at the page for `step`, and says whether it has changed.
    pub async fn observe(&mut self, step: u32) -> Result<bool> {
        self.keyring.conceal_all().await?;
        let (observation, changed) = self.page.observer.observe_change().await?;
        self.ledger.observed(step, &observation);
        (self.observation, self.has_acted_since_observing) = (observation, false);
        Ok(changed)
    }

    /// Counts text that was read from the current page as seen by `step`.
    pub fn note_reading(&mut self, step: u32, text: &str) {
        self.ledger.read(step, &self.observation.url, text);
    }

    pub fn has_refused_write(&self) -> bool {
        self.page.network.log().has_refused_write(self.first_request)
    }

    pub fn failed_writes(&self) -> Result<Vec<FailedRequest>> {
        let failed = self.page.network.log().failed_writes(self.first_request);
        self.page.redactor.scrub(failed)
    }

    /// Fails only if the browser is gone or the supervisor fails. An action that is refused or fails has a record.
    pub async fn execute(&mut self, intent: Intent<'_>, supervisor: &mut dyn Supervisor) -> Result<ActionRecord> {
        let action = intent.action;
        let refused = |error| Ok(ActionRecord::settled(action.into(), Outcome::of(Err(error))));
        if let Some(error) = self.forbid(intent).await {
            return refused(error);
        }
        let mut cause = match supervisor.has_approval() {
            true => None,
            false => self.permissions.cause_for_approval(self.page, action, intent.flagged).await,
        };
        loop {
            if let Some(cause) = cause.take()
                && let Some(error) = self.seek_approval(cause, action, supervisor).await?
            {
                return refused(error);
            }
            let holds_posts = self.permissions.approval != Approval::None && !supervisor.has_approval();
            self.page.interceptor.hold_posts(holds_posts).await?;
            if !action.only_looks() && !supervisor.announce(action).await? {
                return Ok(ActionRecord::untried(action.into(), ActionStatus::Skipped));
            }
            let outcome = self.act(action).await?;
            match &outcome.error {
                Some(error) if error.code == ErrorCode::ApprovalRequired && holds_posts && !action.only_looks() => {
                    cause = Some(error.message.clone());
                }
                _ => {
                    self.enter(intent, &outcome);
                    return Ok(ActionRecord::settled(action.into(), outcome));
                }
            }
        }
    }

    async fn forbid(&self, Intent { action, by_model, .. }: Intent<'_>) -> Option<Error> {
        if !by_model {
            return None;
        }
        let guards_secrets = !self.page.redactor.is_empty() || !self.keyring.is_empty();
        match self.permissions.forbid(action, guards_secrets) {
            None => self.last_sent.as_ref()?.forbid(self.page, &self.observation, action).await,
            refusal => refusal,
        }
    }

    /// Waits for a person, and returns why the action must not go ahead, if it must not.
    async fn seek_approval(
        &self,
        cause: String,
        action: &Action,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Option<Error>> {
        let (before, _) = self.page.observer.observe_change().await?;
        if !supervisor.ask_approval(cause, action, &self.observation).await? {
            return Ok(Some(Error::conflict(ErrorCode::Rejected, "a person rejected this, so it was not done")));
        }
        let (after, changed) = self.page.observer.observe_change().await?;
        // An element is protected by its ref and by the page's prices. Without one, the whole page is compared.
        let is_unnamed = action.place().r#ref.is_none() && action.url().is_none();
        let is_outdated = is_unnamed && changed || amounts(&before.tree) != amounts(&after.tree);
        Ok(is_outdated.then(|| {
            Error::conflict(ErrorCode::StaleRef, "the page changed while this waited for approval, so it was not done")
        }))
    }

    async fn act(&mut self, action: &Action) -> Result<Outcome> {
        self.has_acted_since_observing = true;
        let logins = (!self.keyring.is_empty()).then(|| Arc::new(self.keyring.clone()) as Arc<dyn Secrets>);
        self.page.interceptor.sign_in_from(logins).await?;
        let outcome = Box::pin(self.page.actor.act(action, self.keyring)).await?;
        if !outcome.ok || !matches!(action, Action::Read {}) {
            return Ok(outcome);
        }
        let read = Document::of_page(self.page, &ReadOptions::default()).await;
        Ok(Outcome {
            effects: outcome.effects,
            ..Outcome::of(read.map(|document| Some(ActionValue::json(document.markdown))))
        })
    }

    fn enter(&mut self, intent: Intent<'_>, outcome: &Outcome) {
        self.ledger.acted(intent.step, &self.observation.url, intent.action, outcome);
        if let Some(sent) = LastSent::of(outcome, &self.observation).filter(|_| !intent.by_model) {
            self.last_sent = Some(sent);
        }
    }
}

//! Carrying out an action: permissions, approval, the journal, the page, and then the ledger.

use std::sync::Arc;
use std::time::Instant;

use futures::future::BoxFuture;
use serde_json::Value;

use super::coverage::Coverage;
use super::page_change::change_since;
use super::permissions::Permissions;
use super::supervisor::Supervisor;
use crate::content::Document;
use crate::error::{Error, ErrorCode, Result};
use crate::evidence::{Deed, Ledger};
use crate::page::{Order, Page, ReadOptions, Secrets};
use crate::types::{
    Action, ActionRecord, ActionStatus, ActionValue, Approval, FailedRequest, Observation, Outcome, Place,
};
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
    /// Whether there will be an output, for which the ledger needs the records that its values are in.
    pub keeps_records: bool,
    /// What code last passed to `output`, whether or not it then ended well.
    pub code_output: Option<Value>,
    pub coverage: Coverage,
    is_in_code: bool,
    permissions: Permissions,
    observation: Observation,
    has_acted_since_observing: bool,
    /// Where this executor's part of the request log begins.
    pub first_request: Order,
}

impl<'a> Executor<'a> {
    pub fn new(page: &'a Page, keyring: &'a Keyring, permissions: Permissions) -> Self {
        Self {
            page,
            keyring,
            ledger: Ledger::default(),
            keeps_records: false,
            code_output: None,
            coverage: Coverage::default(),
            is_in_code: false,
            permissions,
            observation: Observation::default(),
            has_acted_since_observing: false,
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
        self.await_approvals().await?;
        let (observation, changed) = self.page.observer.observe_change().await?;
        self.ledger.observed(step, &observation);
        (self.observation, self.has_acted_since_observing) = (observation, false);
        Ok(changed)
    }

    /// Counts text that was read from the current page as seen by `step`.
    pub fn note_reading(&mut self, step: u32, text: &str) {
        self.ledger.read(step, &self.observation.url, text);
    }

    /// Gives the ledger the page that values are being taken from: as it was last observed, or all of it.
    pub async fn capture(&mut self, step: u32, is_whole_needed: bool) -> Result<()> {
        if !self.keeps_records {
            return Ok(());
        }
        let is_enough = !(self.has_acted_since_observing || is_whole_needed && self.observation.truncated);
        self.ledger.capture(self.page, step, is_enough.then_some(&self.observation)).await
    }

    pub fn has_failed_write(&self) -> bool {
        self.page.network.log().has_failed_write(self.first_request)
    }

    /// A write that failed after the last action had returned, as the reason why the task is not done.
    pub fn take_late_failure(&self) -> Option<Error> {
        let (failure, is_rejected) = self.page.network.log().take_late_failure(self.first_request)?;
        let code = if is_rejected { ErrorCode::Rejected } else { ErrorCode::UnverifiedClaim };
        let message = format!("whatever the page says, a write has since failed: {}", failure.in_words(200));
        Some(self.page.redactor.error(Error::conflict(code, message)))
    }

    pub(super) fn guards_secrets(&self) -> bool {
        !self.page.redactor.is_empty() || !self.keyring.is_empty()
    }

    /// A run goes on only once a person has answered for each write that is held.
    pub(super) async fn await_approvals(&self) -> Result<()> {
        if self.permissions.approval == Approval::None {
            Ok(())
        } else {
            Box::pin(self.page.actor.settle_held_writes()).await
        }
    }

    pub fn failed_writes(&self) -> Result<Vec<FailedRequest>> {
        let failed = self.page.network.log().failed_writes(self.first_request);
        self.page.redactor.scrub(failed)
    }

    /// Fails only if the browser is gone or the supervisor fails. An action that is refused or fails has a record.
    pub fn execute<'b>(
        &'b mut self,
        intent: Intent<'b>,
        supervisor: &'b mut dyn Supervisor,
    ) -> BoxFuture<'b, Result<ActionRecord>> {
        // A code step's actions come here again.
        Box::pin(self.check_and_perform(intent, supervisor))
    }

    async fn check_and_perform(&mut self, intent: Intent<'_>, supervisor: &mut dyn Supervisor) -> Result<ActionRecord> {
        let action = intent.action;
        let refused = |error| Ok(ActionRecord::settled(action.into(), Outcome::of(Err(error))));
        if let Some(error) = self.permissions.forbid(action, self.guards_secrets()).filter(|_| intent.by_model) {
            return refused(error);
        }
        self.await_approvals().await?;
        if let Some(cause) = self.permissions.cause_for_approval(action, intent.flagged)
            && !supervisor.has_approval()
            && let Some(error) = Box::pin(self.seek_approval(cause.into(), intent, supervisor)).await?
        {
            return refused(error);
        }
        if !action.only_looks() && !supervisor.announce(action, &self.observation).await? {
            return Ok(ActionRecord::untried(action.into(), ActionStatus::Skipped));
        }
        if let Action::Code { code, inputs } = action {
            (self.has_acted_since_observing, self.is_in_code) = (true, true);
            let outcome = Box::pin(self.run_code(code, inputs.as_ref(), intent, supervisor)).await?;
            self.is_in_code = false;
            return Ok(self.record_of(action, outcome));
        }
        self.await_approvals().await?;
        let (url, was_addressable) = (self.page.url(), self.coverage.is_addressable());
        if let Some(place) = self.place_in_record(action)
            && let Some(survey) = self.page.queries.list_of(&place).await
        {
            self.coverage.note_pick(&url, survey);
        }
        let mark = self.page.network.log().mark();
        let outcome = self.act(action).await?;
        self.ledger.acted(&url, Deed { action, outcome: &outcome, before: &self.observation, step: intent.step, mark });
        let heads_list = outcome.setting.as_ref().is_some_and(|setting| setting.heads.is_some());
        let may_only_tick = outcome.ok && !outcome.effects.left_page() && outcome.effects.sent_requests.is_empty();
        if heads_list
            && may_only_tick
            && self.coverage.is_on
            && let Ok(survey) = self.page.queries.ticked_list().await
        {
            self.coverage.note_list(&url, &survey, was_addressable);
        }
        self.coverage.note_action(action, &outcome);
        Ok(self.record_of(action, outcome))
    }

    /// What a code step's actions find out goes with the step itself.
    fn record_of(&mut self, action: &Action, outcome: Outcome) -> ActionRecord {
        let learned = if self.is_in_code { Vec::new() } else { self.coverage.take_learned() };
        ActionRecord { learned, ..ActionRecord::settled(action.into(), outcome) }
    }

    /// Where the action chooses a record, if it may do that. Opening a record's address is choosing it too.
    fn place_in_record(&self, action: &Action) -> Option<Place> {
        let link = |url: &str| self.observation.elements.iter().find(|link| link.url.as_deref() == Some(url));
        let place = match action {
            _ if !self.coverage.is_on || self.is_in_code => return None,
            Action::Goto { url } => Place { r#ref: Some(link(url)?.r#ref.clone()), ..Place::default() },
            Action::Click { .. } | Action::Check { .. } | Action::Select { .. } | Action::Fill { .. } => action.place(),
            _ => return None,
        };
        let is_in_record = |r#ref: &String| self.observation.tree.records().any(|record| record.has(r#ref));
        (place.selector.is_some() || place.r#ref.as_ref().is_some_and(is_in_record)).then_some(place)
    }

    /// Waits for a person, and returns why the action must not go ahead, if it must not.
    async fn seek_approval(
        &self,
        mut cause: String,
        Intent { action, by_model, .. }: Intent<'_>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Option<Error>> {
        loop {
            let ((before, _), since) = (self.page.observer.observe_change().await?, Instant::now());
            if !supervisor.ask_approval(cause, action, &self.observation).await? {
                return Ok(Some(Error::conflict(ErrorCode::Rejected, "a person rejected this, so it was not done")));
            }
            self.await_approvals().await?;
            let Some(change) = change_since(self.page, &before.tree, since.elapsed(), action).await? else {
                return Ok(None);
            };
            cause = format!("the page changed while this waited for approval: {change}");
            // A model can decide again. For a script, the person does.
            if by_model {
                return Ok(Some(Error::conflict(ErrorCode::StaleRef, format!("{cause}. It was not done"))));
            }
        }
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
}

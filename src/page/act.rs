//! One action from start to finish: find its element, watch, perform, settle, report.

use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::action::{Action, Direction};
use super::keyboard::Chord;
use super::observation::{Element, Observation};
use super::outcome::Outcome;
use super::pointer::{Click, moved_to, top_of};
use super::settle::Watch;
use super::target::{PATIENCE, Target, persist};
use super::{Page, Setting, within};
use crate::error::{Error, Result};

/// Covers a navigation or a download that takes all its time, and the settling after it.
const ACTION_TIMEOUT: Duration = Duration::from_secs(45);
pub(super) const FIRST_ANSWER: Duration = Duration::from_secs(10);

/// Turns placeholders into values, at the last moment and only for the right site.
pub trait Secrets: Sync {
    /// `text` with its placeholders filled in for a frame of `origin`; `None` if it has none.
    fn reveal<'a>(&'a self, text: &'a str, origin: &'a str) -> BoxFuture<'a, Result<Option<String>>>;
}

/// What is known about an action so far. It outlives an attempt that is cut short.
#[derive(Default)]
struct Attempt {
    element: Option<Element>,
    setting: Option<Setting>,
    destination: Option<Element>,
    watch: Option<Watch>,
    value: Option<Value>,
    changed: bool,
    /// Whether a dialog that opens from now on is the action's result rather than an obstacle to it.
    delivered: bool,
}

impl Action {
    /// Whether the action leaves the current document behind, and so works even if that is stuck.
    pub(super) fn leaves_page(&self) -> bool {
        matches!(self, Self::Goto { .. } | Self::Back {} | Self::Forward {} | Self::Reload {})
    }

    pub(super) fn is_about_tabs(&self) -> bool {
        matches!(self, Self::NewTab { .. } | Self::SwitchTab { .. } | Self::CloseTab { .. })
    }
}

impl Page {
    /// Runs `work` unless the page is, or becomes, blocked by a dialog or dead.
    pub(super) async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let interrupted = self.tracker.until(|state| {
            let tab = state.active_tab()?;
            let blocked = tab.dialog.as_ref().map(|dialog| {
                let message = format!(
                    "a {} dialog is open, saying {:?}; answer it with the dialog action",
                    dialog.r#type, dialog.message
                );
                Error::conflict("dialog_open", message)
            });
            tab.crashed.then(|| Error::conflict("browser_crashed", "the tab crashed")).or(blocked)
        });
        tokio::select! {
            biased;
            error = interrupted => Err(error?),
            outcome = work => outcome,
        }
    }

    /// Performs an action and observes the page afterwards.
    pub async fn act_and_observe(&self, action: &Action, secrets: &dyn Secrets) -> Result<(Outcome, Observation)> {
        let mut outcome = self.act(action, secrets).await?;
        let (observation, differs) = self.observe_change(None).await?;
        outcome.effects.changed |= differs && outcome.ok && !action.only_looks();
        Ok((outcome, observation))
    }

    /// Fails only if the browser is gone. Any other failure is in the outcome.
    pub async fn act(&self, action: &Action, secrets: &dyn Secrets) -> Result<Outcome> {
        let mut attempt = Attempt::default();
        let pause = if let Action::Wait { ms, .. } = action { ms.unwrap_or_default() } else { 0 };
        let limit = ACTION_TIMEOUT + Duration::from_millis(pause.into());
        let unknown = "the action's outcome is unknown, because the page did not answer";
        let done = match within(limit, unknown, Box::pin(self.carry_out(action, secrets, &mut attempt))).await {
            Err(error) if error.code == "dialog_open" && attempt.delivered => Ok(()),
            Err(error) if error.code == "browser_crashed" || !self.is_alive() => {
                return Err(Error { code: "browser_crashed", ..self.redactor.error(error) });
            }
            other => other,
        };
        let pending = attempt.watch.as_ref().map(|watch| self.unwatch(watch));
        let (mut effects, held) = {
            let mut state = self.tracker.state();
            (state.take_effects(), state.held_post.take())
        };
        let done = match held {
            Some(url) => Err(Error::conflict(
                "approval_required",
                format!("the page tried to send a form to {url}, which was stopped"),
            )),
            None if effects.navigation.is_some() => {
                let cause = effects
                    .failed_requests
                    .iter()
                    .rfind(|request| request.kind == "document")
                    .and_then(|request| request.error.as_deref());
                done.and_then(|()| self.load_failure(cause).filter(|_| action.leaves_page()).map_or(Ok(()), Err))
            }
            None => done,
        };
        for request in effects.failed_requests.iter_mut().filter(|request| request.status.is_none()) {
            request.error = self.proxy().failure(&request.url).map(|error| error.message).or(request.error.take());
        }
        effects.pending_requests = pending.unwrap_or_default();
        effects.changed = attempt.changed
            || effects.navigation.is_some()
            || !effects.new_tabs.is_empty()
            || !effects.closed_tabs.is_empty();
        attempt.value.iter_mut().for_each(|value| self.redactor.json(value));
        Ok(Outcome {
            ok: done.is_ok(),
            error: done.err().map(|error| self.redactor.error(error).into()),
            target: attempt.element,
            setting: attempt.setting,
            destination: attempt.destination,
            effects: self.redactor.scrub(effects)?,
            value: attempt.value,
        })
    }

    async fn carry_out(&self, action: &Action, secrets: &dyn Secrets, attempt: &mut Attempt) -> Result<()> {
        let tab = self.main_frame()?;
        if action.leaves_page() {
            self.unstick(&tab).await;
        }
        let target = if action.leaves_page() || action.is_about_tabs() || matches!(action, Action::Dialog { .. }) {
            attempt.watch = Some(self.watch_network(tab.clone()));
            None
        } else {
            let begin = async {
                let (target, element) = self.resolve(&action.place()).await?.unzip();
                (attempt.element, attempt.setting) = element.unzip();
                if let Action::Drag { to, .. } = action {
                    attempt.destination = self.resolve(to).await?.map(|(_, (element, _))| element);
                }
                let frame = target.as_ref().map_or(&tab, |target| &target.frame).clone();
                attempt.watch = Some(self.watch(frame, target.as_ref().map(|target| &*target.r#ref)).await?);
                Ok(target)
            };
            self.unless_interrupted(within(FIRST_ANSWER, "nothing was done, because the page did not answer", begin))
                .await?
        };
        match action {
            Action::SwitchTab { tab } => return self.switch_tab(tab).await.inspect(|()| attempt.changed = true),
            Action::CloseTab { tab } => return self.close_tab(tab.as_deref()).await,
            Action::NewTab { url } => self.goto(&*self.open_tab().await?, url).await?,
            Action::Dialog { accept, text } => self.answer_dialog(&tab, *accept, text.as_deref()).await?,
            _ => self.unless_interrupted(Box::pin(self.perform(action, target.as_ref(), secrets, attempt))).await?,
        }
        attempt.delivered = true;
        let Some(watch) = attempt.watch.as_mut() else { return Ok(()) };
        let settled_already = matches!(
            action,
            Action::Select { .. } | Action::Check { .. } | Action::Fill { submit: None | Some(false), .. }
        );
        if !settled_already && !matches!(action, Action::Find { .. } | Action::Read {}) {
            let brief = matches!(action, Action::Evaluate { .. } | Action::Wait { .. }) || action.leaves_page();
            attempt.changed |= self.unless_interrupted(self.settle(watch, brief)).await?;
        }
        if let (Action::Scroll { direction, .. }, Some(value)) = (action, &mut attempt.value) {
            value["at_end"] = self.at_end(&watch.frame, direction.unwrap_or(Direction::Down)).await.ok().into();
        }
        Ok(())
    }

    async fn perform(
        &self,
        action: &Action,
        target: Option<&Target>,
        secrets: &dyn Secrets,
        attempt: &mut Attempt,
    ) -> Result<()> {
        let watch = attempt.watch.as_mut().ok_or_else(|| Error::internal("an action was performed without a watch"))?;
        let (frame, place) = (watch.frame.clone(), action.place());
        let tab = top_of(&frame);
        let element = || target.ok_or_else(|| Error::invalid("this action needs a `ref` or a `selector`"));
        // These read their result back, so a dialog that gets in the way leaves them unconfirmed.
        attempt.delivered = !action.only_looks()
            && !matches!(
                action,
                Action::Fill { .. } | Action::Select { .. } | Action::Check { .. } | Action::Upload { .. }
            );
        match action {
            Action::Goto { url } => self.goto(tab, url).await?,
            Action::Back {} => self.traverse(tab, -1).await?,
            Action::Forward {} => self.traverse(tab, 1).await?,
            Action::Reload {} => self.reload(tab).await?,
            Action::Click { button, count, modifiers, .. } => {
                let click = Click::new(*button, *count, modifiers.as_deref().unwrap_or_default());
                match target {
                    Some(target) => {
                        attempt.delivered = false;
                        persist(PATIENCE, |tries| self.aim(target, true, tries)).await?;
                        attempt.delivered = true;
                        self.click(target, click).await?;
                    }
                    None => self.click_at(tab, self.point(&place)?, click).await?,
                }
            }
            Action::Hover { .. } => drop(self.send(tab, moved_to(self.point_of(target, &place).await?)).await?),
            Action::Drag { to, .. } => self.drag(tab, target, &place, to, watch).await?,
            Action::Fill { value, submit, .. } => {
                attempt.value = self.fill(element()?, &value.0, secrets, watch).await?;
                (attempt.changed, attempt.delivered) = (true, true);
                // A field that has already sent itself is gone, and Enter would go to the next page.
                if *submit == Some(true) && self.call(&frame, "stillFilling", ()).await.unwrap_or(false) {
                    self.press_named(tab, "Enter").await?;
                }
            }
            Action::Select { value, .. } => {
                attempt.value = Some(self.select(element()?, value, secrets, watch).await?);
                attempt.changed = true;
            }
            Action::Check { checked, .. } => {
                attempt.changed = self.check(element()?, checked.unwrap_or(true), watch).await?
            }
            Action::Upload { file_ids, .. } => attempt.value = Some(self.upload(element()?, file_ids).await?),
            Action::Press { key, .. } => self.press_in(tab, target, &Chord::parse(key)?).await?,
            Action::Scroll { direction: None, amount: None, .. }
                if attempt.element.as_ref().is_some_and(|element| element.scroll.is_none()) =>
            {
                self.ask::<()>(element()?, "bringIntoView", json!({})).await?;
            }
            Action::Scroll { direction, amount, .. } => {
                let value = self.scroll(&frame, target, direction.unwrap_or(Direction::Down), *amount).await?;
                attempt.changed = value["moved"] != 0;
                attempt.value = Some(value);
            }
            Action::Wait { text, gone, selector, ms } => {
                self.wait(text.as_deref(), gone.as_ref(), selector.as_deref(), *ms).await?
            }
            Action::Find { text } => attempt.value = Some(self.find(text).await?),
            Action::Read {} => attempt.value = Some(self.read(&Default::default()).await?.markdown.into()),
            Action::Evaluate { expression } => attempt.value = self.evaluate(tab, expression).await?,
            Action::NewTab { .. } | Action::SwitchTab { .. } | Action::CloseTab { .. } | Action::Dialog { .. } => {}
        }
        Ok(())
    }

    async fn press_in(&self, tab: &super::frames::Frame, target: Option<&Target>, chord: &Chord) -> Result<()> {
        let Some(target) = target else { return self.press(tab, chord).await };
        persist(PATIENCE, |attempt| self.aim(target, true, attempt)).await?;
        self.ask::<()>(target, "takeFocus", json!({})).await?;
        self.ask::<()>(target, "guardKeys", json!({})).await?;
        self.press(tab, chord).await?;
        self.lift_guard(&target.frame).await.map(drop)
    }
}

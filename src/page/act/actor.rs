//! One action from start to finish: find its element, watch, perform, settle, report.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::check::check;
use super::clipboard::Clipboard;
use super::date::{fill_date, iso_date};
use super::drag::drag;
use super::evaluate::evaluate;
use super::fill::{FieldKind, fill, inspect};
use super::keyboard::{press_in, press_named};
use super::load_rows::scroll_for_rows;
use super::native::NativeUi;
use super::pointer::{Click, moved_to};
use super::scroll::{at_end, scroll};
use super::select::select;
use super::upload::upload;
use super::wait::wait;
use super::watch::{Watch, pending_since};
use super::{navigate, pointer};
use crate::error::{Error, ErrorCode, Result};
use crate::page::console::Console;
use crate::page::deadline::{PATIENCE, WHOLE_PAGE, retry, within};
use crate::page::engine::{Engine, Frame, Target, resolve, top_of};
use crate::page::network::{Deed, Downloads, Guard, Network};
use crate::page::observe::find_text;
use crate::page::secrets::Secrets;
use crate::types::{
    Action, ActionValue, Chord, Direction, Effects, ElementState, FailedRequest, Outcome, RequestKind, Rule, Written,
};

/// Covers a navigation or a download that takes all its time, and the settling after it.
const ACTION_TIMEOUT: Duration = Duration::from_secs(45);
/// How long a page has to answer before anything is done to it.
const FIRST_ANSWER: Duration = Duration::from_secs(10);

/// What is known about an action so far. It outlives an attempt that is cut short.
#[derive(Default)]
struct Attempt<'a> {
    outcome: Outcome,
    watch: Option<Watch<'a>>,
    changed: bool,
    /// Whether a dialog that opens from now on is the action's result rather than an obstacle to it.
    delivered: bool,
}

pub struct Actor {
    pub(in crate::page) engine: Arc<Engine>,
    pub(in crate::page) network: Arc<Network>,
    pub(in crate::page) downloads: Arc<Downloads>,
    pub(in crate::page) guard: Arc<Guard>,
    pub(in crate::page) console: Arc<Console>,
    pub(in crate::page) native: Arc<NativeUi>,
    pub(in crate::page) clipboard: Clipboard,
    /// The frame that was last given input, and whether that only set a field.
    pub(in crate::page) last_input: Mutex<Option<(Arc<Frame>, bool)>>,
}

fn deed_of(action: &Action) -> Deed {
    match action {
        Action::Goto { .. } => Deed::Opens,
        Action::Scroll { .. } | Action::Hover { .. } => Deed::Points,
        _ if action.only_looks() => Deed::Looks,
        _ => Deed::Input,
    }
}

impl Actor {
    /// Fails only if the browser is gone. Any other failure is in the outcome.
    pub async fn act(&self, action: &Action, secrets: &dyn Secrets) -> Result<Outcome> {
        let (redactor, mut attempt) = (self.engine.redactor(), Attempt::default());
        let pause = if let Action::Wait { ms, .. } = action { ms.unwrap_or_default() } else { 0 };
        let limit = ACTION_TIMEOUT + Duration::from_millis(pause.into());
        let (page_url, first_request) = (self.engine.tabs.url(), self.network.log().mark());
        if !action.operates_browser() {
            self.clipboard.before_action(self.engine.cdp(), &page_url, !redactor.is_empty());
        }
        let unknown = "the action's outcome is unknown, because the page did not answer";
        let done = match within(limit, unknown, Box::pin(self.carry_out(action, secrets, &mut attempt))).await {
            Err(error) if error.code == ErrorCode::DialogOpen && attempt.delivered => Ok(()),
            Err(_) if self.engine.cdp().is_closed() => return Err(self.engine.cdp().why_closed().into()),
            Err(error) if error.ends_browser() => return Err(redactor.error(error)),
            other => other,
        };
        match &attempt.watch {
            Some(watch) if watch.has_copied && watch.frame.depth == 0 => self.clipboard.copied_on(Some(&page_url)),
            Some(watch) if watch.has_copied || action.copies() => self.clipboard.copied_on(None),
            _ => {}
        }
        let mut effects = self.take_effects(attempt.watch.as_ref());
        effects.changed = attempt.changed || effects.left_page();
        let stopped = self.network.log().stopped_since(first_request).filter(|_| deed_of(action) == Deed::Input);
        let error = stopped.or(done.err()).or_else(|| self.failed_load(action, &effects));
        match &mut attempt.outcome.value {
            Some(ActionValue::Json(value)) => redactor.json(value),
            Some(ActionValue::Scrolled(scrolled)) => {
                scrolled.rows.iter_mut().flatten().for_each(|row| redactor.in_place(row))
            }
            _ => {}
        }
        let error = error.map(|error| redactor.error(error).into());
        Ok(Outcome { ok: error.is_none(), error, effects: redactor.scrub(effects)?, ..attempt.outcome })
    }

    /// Scrolls past the end of the list that `rules` read, for as long as that loads more rows. Returns the requests
    /// that failed meanwhile. `is_known` says that the page has been seen to load rows so.
    pub async fn load_rows(
        &self,
        rules: &[Written<Rule>],
        most_scrolls: usize,
        is_known: bool,
    ) -> Result<Vec<FailedRequest>> {
        let (engine, mut next) = (
            &*self.engine,
            Some(json!({"rules": rules, "last": null, "patience": 0, "most": most_scrolls, "is_known": is_known})),
        );
        while let Some(options) = next {
            let turn = async {
                let mut watch = self.watch_document(engine.main_frame()?, None, Deed::Points).await?;
                scroll_for_rows(engine, &mut watch, options).await
            };
            next = engine.tabs.in_time(WHOLE_PAGE, turn).await.map_err(|error| engine.redactor().error(error))?;
        }
        Ok(self.network.log().unreported_failures())
    }

    /// A request that the page has made since then and that is still open, other than a long poll.
    pub fn unanswered_since(&self, began: Instant) -> Option<String> {
        let active = self.engine.tabs.list().active.clone();
        let pending = pending_since(&self.engine, &self.network, &self.downloads, began).into_iter().next();
        pending.or_else(|| self.network.log().first_unanswered(began, &active))
    }

    /// What has happened since this was last asked.
    pub(in crate::page) fn take_effects(&self, watch: Option<&Watch<'_>>) -> Effects {
        self.engine.devtools.between_events(|| {
            let tabs = std::mem::take(&mut self.engine.tabs.list().news);
            let requests = self.network.log().take_report();
            Effects {
                changed: false,
                navigation: tabs.navigation,
                new_tabs: tabs.opened,
                closed_tabs: tabs.closed,
                dialogs: tabs.dialogs,
                downloads: self.downloads.take_finished(),
                sent_requests: requests.sent,
                failed_requests: requests.failed,
                pending_requests: watch.map(Watch::pending).unwrap_or_default(),
                console: self.console.take(),
            }
        })
    }

    fn failed_load(&self, action: &Action, effects: &Effects) -> Option<Error> {
        let document = effects.failed_requests.iter().rfind(|request| request.kind == RequestKind::Document);
        let failure = self.engine.tabs.load_failure(document.and_then(|request| request.error.as_deref()));
        failure.filter(|_| action.leaves_page() && effects.navigation.is_some())
    }

    fn watch_network(&self, frame: Arc<Frame>, deed: Deed) -> Watch<'_> {
        self.network.log().begin_action(deed, &frame.tab);
        self.watch_since(frame, Instant::now())
    }

    pub(super) fn watch_since(&self, frame: Arc<Frame>, began: Instant) -> Watch<'_> {
        Watch::new(&self.engine, &self.network, &self.downloads, &self.guard, frame, began)
    }

    /// The shadow roots around `target` are watched too.
    async fn watch_document(&self, frame: Arc<Frame>, target: Option<&Target>, deed: Deed) -> Result<Watch<'_>> {
        self.engine
            .call::<()>(
                &frame,
                "watch",
                json!({"ref": target.map(|target| &target.r#ref), "input": deed == Deed::Input}),
            )
            .await?;
        Ok(self.watch_network(frame, deed))
    }

    /// Finds the action's element, and starts to watch its frame.
    async fn prepare<'a>(
        &'a self,
        action: &Action,
        tab: &Arc<Frame>,
        attempt: &mut Attempt<'a>,
    ) -> Result<Option<Target>> {
        let target = resolve(&self.engine, &action.place()).await?.map(|found| {
            (attempt.outcome.target, attempt.outcome.setting) = (Some(found.element), Some(found.setting));
            found.target
        });
        if let Action::Drag { to, .. } = action {
            attempt.outcome.destination = resolve(&self.engine, to).await?.map(|found| found.element);
        }
        let frame = target.as_ref().map_or(tab, |target| &target.frame).clone();
        if deed_of(action) == Deed::Input {
            let (page_url, Outcome { target, setting, .. }) = (self.engine.tabs.url(), &attempt.outcome);
            self.network.log().choices.note(action, target.as_ref().zip(setting.as_ref()), &page_url);
            *self.last_input.lock().unwrap() = Some((frame.clone(), action.only_sets_field()));
            if self.guard.asks() {
                self.guard.note_forms(&page_url, self.engine.call(&frame, "formValues", ()).await?);
            }
        }
        attempt.watch = Some(self.watch_document(frame, target.as_ref(), deed_of(action)).await?);
        Ok(target)
    }

    async fn carry_out<'a>(&'a self, action: &Action, secrets: &dyn Secrets, attempt: &mut Attempt<'a>) -> Result<()> {
        let (engine, tab) = (&*self.engine, self.engine.main_frame()?);
        if action.leaves_page() {
            navigate::unstick(engine, &tab).await;
        }
        let target = if action.operates_browser() {
            attempt.watch = Some(self.watch_network(tab.clone(), deed_of(action)));
            None
        } else {
            let silent = "nothing was done, because the page did not answer";
            engine
                .tabs
                .unless_interrupted(within(FIRST_ANSWER, silent, Box::pin(self.prepare(action, &tab, attempt))))
                .await?
        };
        match action {
            Action::SwitchTab { tab } => {
                return navigate::switch_tab(engine, tab).await.inspect(|()| attempt.changed = true);
            }
            Action::CloseTab { tab } => return navigate::close_tab(engine, tab.as_deref()).await,
            Action::NewTab { url } => {
                navigate::goto(engine, &self.downloads, &*navigate::open_tab(engine).await?, url).await?
            }
            Action::Dialog { accept, text } => navigate::answer_dialog(engine, &tab, *accept, text.as_deref()).await?,
            _ => {
                engine
                    .tabs
                    .unless_interrupted(Box::pin(self.perform(action, target.as_ref(), secrets, attempt)))
                    .await?
            }
        }
        attempt.delivered = true;
        let Some(watch) = attempt.watch.as_mut() else { return Ok(()) };
        // Setting a field has settled already, to read it back.
        if !action.only_sets_field() && !matches!(action, Action::Find { .. } | Action::Read {}) {
            let brief = matches!(action, Action::Evaluate { .. } | Action::Wait { .. }) || action.leaves_page();
            attempt.changed |= engine.tabs.unless_interrupted(watch.settle(brief)).await?;
        }
        let may_submit =
            matches!(action, Action::Click { .. } | Action::Press { .. } | Action::Fill { submit: Some(true), .. });
        if let Some(why) = watch.invalid_form.take().filter(|_| may_submit && !watch.has_sent()) {
            let message = format!("it was pressed, but the browser did not send the form. {why}");
            return Err(Error::conflict(ErrorCode::InvalidForm, message));
        }
        if let (Action::Scroll { direction, .. }, Some(ActionValue::Scrolled(scrolled))) =
            (action, &mut attempt.outcome.value)
        {
            scrolled.at_end = at_end(engine, &watch.frame, direction.unwrap_or(Direction::Down)).await.ok();
        }
        Ok(())
    }

    async fn perform(
        &self,
        action: &Action,
        target: Option<&Target>,
        secrets: &dyn Secrets,
        attempt: &mut Attempt<'_>,
    ) -> Result<()> {
        let Attempt { outcome, watch, changed, delivered } = attempt;
        let watch = watch.as_mut().ok_or_else(|| Error::internal("an action was performed without a watch"))?;
        let (engine, frame, place) = (&*self.engine, watch.frame.clone(), action.place());
        let tab = top_of(&frame);
        let element = || target.ok_or_else(|| Error::invalid("this action needs a `ref` or a `selector`"));
        // These read their result back, so a dialog that gets in the way leaves them unconfirmed.
        let confirms = matches!(
            action,
            Action::Fill { .. } | Action::Select { .. } | Action::Check { .. } | Action::Upload { .. }
        );
        let awaits_hover = outcome.target.as_ref().is_some_and(|element| element.is(ElementState::OnHover));
        if let Some(target) = target.filter(|_| awaits_hover) {
            pointer::reveal(engine, target).await?;
        }
        *delivered = !action.only_looks() && !confirms && !matches!(action, Action::Goto { .. });
        match action {
            Action::Goto { url } => navigate::goto(engine, &self.downloads, tab, url).await?,
            Action::Back {} => navigate::traverse(engine, tab, -1).await?,
            Action::Forward {} => navigate::traverse(engine, tab, 1).await?,
            Action::Reload {} => navigate::reload(engine, tab).await?,
            Action::Click { button, count, modifiers, .. } => {
                let click = Click::new(*button, *count, modifiers.as_deref().unwrap_or_default());
                match target {
                    Some(target) => {
                        *delivered = false;
                        retry(PATIENCE, |tries| pointer::aim(engine, target, true, tries)).await?;
                        *delivered = true;
                        pointer::click(engine, target, click).await?;
                    }
                    None => pointer::click_at(engine, tab, pointer::point_in_viewport(engine, &place)?, click).await?,
                }
            }
            Action::Hover { .. } => {
                drop(engine.send(tab, moved_to(pointer::point_of(engine, target, &place).await?)).await?)
            }
            Action::Drag { to, .. } => drag(engine, &self.native, tab, target, &place, to, watch).await?,
            Action::Fill { value, submit, .. } => {
                let date = iso_date(&value.0);
                let field = inspect(engine, element()?, date.is_some()).await?;
                let target = element()?.beside(field.r#ref.clone());
                let held = match date.filter(|_| field.kind == FieldKind::Date) {
                    Some(date) => Box::pin(fill_date(engine, &target, date, *submit == Some(true), watch)).await?,
                    None => fill(engine, &target, &field, &value.0, secrets, watch).await?,
                };
                outcome.value = held.map(ActionValue::json);
                (*changed, *delivered) = (true, true);
                // A field that has already sent itself is gone, and Enter would go to the next page.
                if *submit == Some(true)
                    && field.kind != FieldKind::Date
                    && engine.call(&frame, "stillFilling", ()).await.unwrap_or(false)
                {
                    press_named(engine, tab, "Enter").await?;
                }
            }
            Action::Select { value, remove, .. } => {
                let held = Box::pin(select(engine, element()?, value, *remove == Some(true), secrets, watch)).await?;
                outcome.value = Some(ActionValue::json(held));
                *changed = true;
            }
            Action::Check { checked, .. } => {
                *changed = check(engine, element()?, checked.unwrap_or(true), watch).await?
            }
            Action::Upload { file_ids, .. } => {
                outcome.value = Some(ActionValue::json(
                    upload(engine, &self.downloads, &self.native, element()?, file_ids, watch).await?,
                ));
            }
            Action::Press { key, .. } => match target {
                Some(target) => press_in(engine, target, &Chord::parse(key)?).await?,
                None => press_named(engine, tab, key).await?,
            },
            Action::Scroll { direction: None, amount: None, .. }
                if outcome.target.as_ref().is_some_and(|element| element.scroll.is_none()) =>
            {
                element()?.ask::<()>(engine, "bringIntoView", json!({})).await?;
            }
            Action::Scroll { direction, amount, .. } => {
                let scrolled = scroll(engine, &frame, target, direction.unwrap_or(Direction::Down), *amount).await?;
                (*changed, outcome.value) = (scrolled.moved > 0, Some(ActionValue::Scrolled(scrolled)));
            }
            Action::Wait { text, gone, selector, ms } => {
                wait(engine, text.as_deref(), gone.as_ref(), selector.as_deref(), *ms).await?
            }
            Action::Find { text } => outcome.value = Some(ActionValue::Matches(find_text(engine, text).await?)),
            Action::Evaluate { expression } => {
                outcome.value = evaluate(engine, tab, expression).await?.map(ActionValue::Json)
            }
            // The executor makes the Markdown, and runs the code.
            Action::Read {} | Action::Code { .. } => {}
            Action::NewTab { .. } | Action::SwitchTab { .. } | Action::CloseTab { .. } | Action::Dialog { .. } => {}
        }
        Ok(())
    }
}

//! Turning a person's mouse and keys into the actions that a model would have written.

use serde_json::{Value, json};

use super::unsupervised::perform;
use crate::error::{Error, Result};
use crate::ids::FileId;
use crate::sessions::{Demonstration, Entry, LiveSession, TypedSecret};
use crate::types::{
    Action, ActionRecord, Effects, Element, ElementState, ObserveOptions, Outcome, Setting, Source, Step,
};

const MOST_STEPS: usize = 1000;

pub struct Watcher<'a> {
    pub session: &'a LiveSession,
    pub shown: &'a mut Demonstration,
}

fn takes_text(element: &Element) -> bool {
    matches!(&*element.role, "textbox" | "searchbox" | "spinbutton" | "combobox" | "date" | "time" | "slider")
}

impl Watcher<'_> {
    async fn new_step(&self) -> Result<Step> {
        if self.shown.steps.len() >= MOST_STEPS {
            return Err(Error::invalid(format!("a demonstration has at most {MOST_STEPS} actions")));
        }
        let page = self.session.page.observer.observe(&ObserveOptions::default()).await?;
        Ok(Step::begin(self.shown.steps.len() as u32 + 1, Source::Script, &page))
    }

    fn last(&mut self) -> Option<&mut ActionRecord> {
        self.shown.steps.last_mut()?.actions.last_mut()
    }

    fn add(&mut self, step: Step, mut action: Value, target: Option<(Element, Setting)>) -> Result<()> {
        let (target, setting) = target.unzip();
        action["ref"] = target.as_ref().map(|target| target.r#ref.clone()).into();
        let effects = Effects { changed: true, ..Effects::default() };
        let outcome = Outcome { ok: true, target, setting, effects, ..Outcome::default() };
        self.add_done(step, &Action::parse(action)?, outcome);
        Ok(())
    }

    /// Adds an action, with placeholders in place of a password and the user name before it.
    pub fn add_done(&mut self, mut step: Step, action: &Action, outcome: Outcome) {
        let (mut action, url) = (action.clone(), step.observation.url.clone());
        if let Action::Fill { value, .. } = &mut action
            && !value.0.contains("{{vault.")
        {
            let is_password = outcome.target.as_ref().is_some_and(|field| field.r#type.as_deref() == Some("password"));
            if is_password && !self.shown.secrets.iter().any(|secret| secret.name == "password") {
                self.conceal_user_name(&url);
                value.0 = self.conceal("password", &value.0, &url);
            } else if is_password || self.session.page.redactor.text(&value.0) != value.0 {
                value.0 = self.conceal(&format!("secret_{}", self.shown.secrets.len()), &value.0, &url);
            }
        }
        step.number = self.shown.steps.len() as u32 + 1;
        step.actions.push(ActionRecord::settled((&action).into(), outcome));
        self.shown.steps.push(step);
    }

    fn conceal(&mut self, name: &str, value: &str, url: &str) -> String {
        let secrets = &mut self.shown.secrets;
        let at = secrets.iter().position(|secret| secret.value == value && name != "password").unwrap_or_else(|| {
            secrets.push(TypedSecret { name: name.into(), value: value.into(), url: url.into() });
            secrets.len() - 1
        });
        format!("{{{{vault.{}}}}}", secrets[at].name)
    }

    fn conceal_user_name(&mut self, url: &str) {
        let is_here = self.shown.steps.last().is_some_and(|step| step.observation.url == url);
        let Some(mut action) = self.last().and_then(|last| last.action.page_action().cloned()) else { return };
        if let Action::Fill { value, .. } = &mut action
            && is_here
            && !value.0.contains("{{vault.")
        {
            value.0 = self.conceal("username", &value.0, url);
            self.last().into_iter().for_each(|last| last.action = (&action).into());
        }
    }

    /// Ends the action before: adds what was typed, and gives it what the page has done since.
    pub async fn settle(&mut self) -> Result<Step> {
        if let Some(Entry { step, mut target, before, now }) = self.shown.entry.take()
            && let Some(value) = now.value.filter(|value| Some(value) != before.as_ref())
        {
            let is_way_in = |last: &mut ActionRecord| matches!(last.action.page_action(), Some(Action::Click { r#ref: Some(own), .. }) if *own == now.r#ref);
            self.shown.steps.pop_if(|step| step.actions.last_mut().is_some_and(is_way_in));
            target.0.r#type = now.is_secret.then(|| "password".into()).or(target.0.r#type);
            let kind = if target.0.options.is_some() { "select" } else { "fill" };
            self.add(step, json!({"type": kind, "value": value}), Some(target))?;
        }
        let LiveSession { page, keyring, .. } = self.session;
        let late = perform(page, keyring, &Action::parse(json!({"type": "wait", "ms": 1}))?).await?.effects;
        if let Some(ActionRecord { outcome: Outcome { effects, .. }, .. }) = self.last() {
            effects.navigation = late.navigation.or(effects.navigation.take());
            effects.sent_requests.extend(late.sent_requests);
            effects.failed_requests.extend(late.failed_requests);
            effects.downloads.extend(late.downloads);
            effects.dialogs.extend(late.dialogs);
        }
        // A click beside every control that did nothing is not part of the job.
        let is_idle = |ActionRecord { action, outcome, .. }: &ActionRecord| {
            let effects = &outcome.effects;
            action.page_action().is_some_and(Action::aims_at_point)
                && effects.sent_requests.is_empty()
                && !effects.left_page()
        };
        self.shown.steps.pop_if(|step| step.actions.iter().all(is_idle));
        self.new_step().await
    }

    async fn before_press(&mut self, press: &Value) -> Result<()> {
        let (step, [x, y]) = (self.settle().await?, ["x", "y"].map(|axis| press[axis].as_f64().unwrap_or_default()));
        let target = self.session.page.queries.control_at(x, y).await?;
        let count = press["count"].as_u64().filter(|count| *count > 1).map(|count| count.min(3));
        self.shown.steps.pop_if(|_| count.is_some());
        let action = match &target {
            Some((box_, _)) if matches!(&*box_.role, "checkbox" | "radio" | "switch") => {
                json!({"type": "check", "checked": box_.role == "radio" || !box_.is(ElementState::Checked)})
            }
            Some(_) => {
                json!({"type": "click", "button": press["button"].as_str().filter(|button| *button != "left"), "count": count})
            }
            None => json!({"type": "click", "x": x, "y": y}),
        };
        self.add(step, action, target)
    }

    async fn before_key(&mut self, key: Option<&str>) -> Result<()> {
        let queries = &self.session.page.queries;
        let focused = queries.focused().await?;
        let target = queries.described(focused.as_ref().map(|focused| focused.r#ref.clone())).await?;
        let is_typing = |(field, _): &(Element, Setting)| {
            let has_lines = field.r#type.as_deref() == Some("textarea") || field.r#box[3] > 60;
            takes_text(field) && key != Some("Escape") && (key != Some("Enter") || has_lines)
        };
        match (focused, target) {
            _ if key.is_some_and(|key| key.ends_with("Tab")) => Ok(()),
            (Some(now), Some(target)) if is_typing(&target) => {
                if self.shown.entry.as_ref().is_none_or(|entry| entry.now.r#ref != now.r#ref) {
                    let step = self.settle().await?;
                    self.shown.entry = Some(Entry { step, target, before: now.value.clone(), now });
                }
                Ok(())
            }
            (_, target) => {
                let step = self.settle().await?;
                self.add(step, json!({"type": "press", "key": key.unwrap_or("Space")}), target)
            }
        }
    }

    /// The click that opened a file chooser was an upload, or with no files nothing.
    pub fn chose_files(&mut self, file_ids: Vec<FileId>) -> Result<()> {
        let clicked = self.last().and_then(|last| last.outcome.target.as_ref()).map(|target| target.r#ref.clone());
        match (self.last(), clicked) {
            _ if file_ids.is_empty() => drop(self.shown.steps.pop()),
            (Some(last), r#ref @ Some(_)) => last.action = (&Action::Upload { r#ref, selector: None, file_ids }).into(),
            _ => return Err(Error::invalid("a function cannot learn this upload, because no control opened it")),
        }
        Ok(())
    }

    /// Called before a message of the live view is passed on.
    pub async fn before_input(&mut self, message: &Value) -> Result<()> {
        match message["type"].as_str() {
            Some("down") => self.before_press(message).await,
            Some("key" | "text") => self.before_key(message["key"].as_str()).await,
            _ => Ok(()),
        }
    }

    /// A field's value is read after each key, since the next may leave the page.
    pub async fn after_input(&mut self, message: &Value) {
        if let Some(entry) =
            self.shown.entry.as_mut().filter(|_| matches!(message["type"].as_str(), Some("key" | "text")))
            && let Ok(Some(now)) = self.session.page.queries.focused().await
            && now.r#ref == entry.now.r#ref
        {
            entry.now = now;
        }
    }
}

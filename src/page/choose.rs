//! Selecting options, checking boxes and attaching files, each confirmed afterwards.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, SetFileInputFilesParams};
use serde::Deserialize;
use serde_json::{Value, json};

use super::act::Secrets;
use super::action::Choice;
use super::frames::Frame;
use super::pointer::{Click, top_of};
use super::settle::Watch;
use super::target::{PATIENCE, Target, persist};
use super::{Page, within};
use crate::error::{Error, Result};
use crate::ids::FileId;

#[derive(Deserialize)]
struct Control {
    native: bool,
    multiple: bool,
    typable: bool,
}

#[derive(Deserialize)]
struct FoundOption {
    r#ref: String,
    label: String,
    chosen: bool,
}

#[derive(Deserialize)]
struct Shown {
    holds: bool,
    shown: String,
    /// Earlier choices that a tag picker still holds.
    #[serde(default)]
    kept: Vec<String>,
}

/// A control whose change took it, or its page, away cannot be read back; that the page reacted is the confirmation.
pub(super) fn unless_gone<T>(answer: Result<Option<T>>) -> Result<Option<T>> {
    answer.or_else(|error| if error.code == "page_changed" { Ok(None) } else { Err(error) })
}

impl Page {
    /// Returns the labels that the control then holds.
    pub(super) async fn select(
        &self,
        target: &Target,
        choice: &Choice,
        secrets: &dyn Secrets,
        watch: &mut Watch,
    ) -> Result<Value> {
        let control: Control = persist(PATIENCE, |_| self.ask(target, "beginSelect", json!({}))).await?;
        let mut values = match choice {
            Choice::One(one) => vec![one.0.clone()],
            Choice::Many(many) => many.iter().map(|one| one.0.clone()).collect(),
        };
        let labels: Vec<String> = if control.native {
            let origin: String = self.call(&target.frame, "origin", ()).await?;
            for value in &mut values {
                *value = secrets.reveal(value, &origin).await?.unwrap_or_else(|| value.clone());
            }
            let values = &values;
            persist(PATIENCE, |attempt| async move {
                self.aim(target, true, attempt).await?;
                self.ask(target, "selectNative", json!({"values": values})).await
            })
            .await?
        } else {
            self.pick(target, &control, &values, watch).await?
        };
        self.settle(watch, true).await?;
        match unless_gone(self.call::<Option<Shown>>(&target.frame, "showsChoice", json!({"labels": labels})).await)? {
            Some(Shown { holds: false, shown, .. }) => Err(Error::conflict(
                "value_not_set",
                format!("the page did not keep the choice; the control shows {shown:?}"),
            )),
            held => Ok(held.into_iter().flat_map(|held| held.kept).chain(labels).collect()),
        }
    }

    /// Opens a custom list and clicks its options.
    async fn pick(
        &self,
        target: &Target,
        control: &Control,
        values: &[String],
        watch: &mut Watch,
    ) -> Result<Vec<String>> {
        let (frame, mut labels) = (&target.frame, Vec::new());
        let option = |reference: String| Target { frame: frame.clone(), r#ref: reference };
        for value in values {
            if let Some(label) = self.call(frame, "alreadyChosen", json!({"value": value})).await? {
                labels.push(label);
                continue;
            }
            if !self.call::<bool>(frame, "isListOpen", ()).await? {
                // After a first choice the control may show another name, and so has another ref.
                let opener = if labels.is_empty() {
                    target.clone()
                } else {
                    option(self.call(frame, "chosenControl", ()).await?)
                };
                self.click(&opener, Click::PLAIN).await?;
                self.settle(watch, false).await?;
            }
            let found = self.find_option(frame, value, control.typable, watch).await?;
            if !found.chosen {
                match self.click(&option(found.r#ref), Click::PLAIN).await {
                    // Bringing an option into view makes a virtual list draw its rows anew.
                    Err(error) if error.code == "stale_ref" => {
                        let again = self.find_option(frame, value, false, watch).await?;
                        self.click(&option(again.r#ref), Click::PLAIN).await?
                    }
                    clicked => clicked?,
                }
                self.settle(watch, true).await?;
            }
            labels.push(found.label);
        }
        if control.multiple {
            for unwanted in self.call::<Vec<String>>(frame, "unwantedOptions", json!({"values": values})).await? {
                self.click(&option(unwanted), Click::PLAIN).await?;
            }
        }
        Ok(labels)
    }

    /// Looks among the options that show, then among those that typing brings up, and then through the whole list.
    async fn find_option(
        &self,
        frame: &Arc<Frame>,
        value: &str,
        typable: bool,
        watch: &mut Watch,
    ) -> Result<FoundOption> {
        let look = || self.call::<FoundOption>(frame, "findOption", json!({"value": value}));
        let unfiltered = match look().await {
            Err(missing) if typable => missing,
            Err(_) => return persist(PATIENCE, |_| look()).await,
            found => return found,
        };
        self.call::<bool>(frame, "selectFilter", ()).await?;
        self.type_text(top_of(frame), value).await?;
        self.settle(watch, false).await?;
        let found = persist(PATIENCE, |_| look()).await;
        if found.is_ok() || self.call(frame, "isListOpen", ()).await? {
            return found;
        }
        // Some lists filter by a value that they do not show.
        if self.call(frame, "selectFilter", ()).await? {
            self.press_named(top_of(frame), "Backspace").await?;
            self.settle(watch, false).await?;
        }
        if self.call(frame, "isListOpen", ()).await? { persist(PATIENCE, |_| look()).await } else { Err(unfiltered) }
    }

    /// Says whether anything had to change.
    pub(super) async fn check(&self, target: &Target, checked: bool, watch: &mut Watch) -> Result<bool> {
        if self.ask(target, "beginCheck", json!({"checked": checked})).await? {
            return Ok(false);
        }
        self.click(target, Click::PLAIN).await?;
        self.settle(watch, true).await?;
        match unless_gone(self.call::<Option<Value>>(&target.frame, "isChecked", ()).await)? {
            Some(state) if state != checked => Err(Error::conflict(
                "value_not_set",
                format!("it was clicked, but is not {}", if checked { "checked" } else { "unchecked" }),
            )),
            _ => Ok(true),
        }
    }

    /// Returns the names of the files attached.
    pub(super) async fn upload(&self, target: &Target, ids: &[FileId]) -> Result<Value> {
        let (mut names, mut paths) = (Vec::new(), Vec::new());
        for id in ids {
            let (name, bytes) = self.stored_file(id).await?;
            paths.push(self.browser.give_file(&name, &bytes).await?.to_string_lossy().into_owned());
            names.push(name);
        }
        let (session, node) = match self.ask::<Option<usize>>(target, "fileInput", json!({"count": ids.len()})).await? {
            Some(handle) => {
                let node = self.node(&target.frame, handle).await?["backendNodeId"].as_i64().unwrap_or_default();
                (target.frame.session.clone(), node)
            }
            None => {
                self.tracker.state().chooser = None;
                self.click(target, Click::PLAIN).await?;
                let opened = within(PATIENCE, "no chooser", self.tracker.until(|state| state.chooser.clone())).await;
                let not_one = |_| Error::conflict("not_a_file_input", "it was clicked, and asked for no file");
                let (session, node, multiple) = opened.map_err(not_one)?;
                if ids.len() > 1 && !multiple {
                    return Err(Error::conflict("invalid_value", "this input takes only one file"));
                }
                (session, node)
            }
        };
        let attach = SetFileInputFilesParams {
            backend_node_id: Some(BackendNodeId::new(node)),
            ..SetFileInputFilesParams::new(paths)
        };
        self.cdp().send(Some(&session), attach).await?;
        Ok(names.into())
    }
}

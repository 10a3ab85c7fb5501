//! Observing: each frame's lines, joined in reading order and cut to the budget.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::frames::{FRAME_TIMEOUT, Frame, FrameElement, Placement};
use super::lines::{Line, RawLine, inert, quoted};
use super::observation::{Cursor, Observation, ObserveOptions, Scope};
use super::state::Phase;
use super::{Page, budget, within};
use crate::error::{Error, Result};
use crate::text::clip;

const OBSERVE_TIMEOUT: Duration = Duration::from_secs(10);
const ALL_FRAMES_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Snapshot {
    url: String,
    title: String,
    lines: Vec<RawLine>,
    /// Elements that may hold a closed shadow root.
    hosts: Vec<usize>,
}

/// One observation on its way through the frames.
struct Reading {
    budget: usize,
    whole: bool,
    entered: usize,
    frames_until: Instant,
    lines: Vec<Line>,
    size: usize,
    url: String,
    title: String,
    missing: Vec<String>,
}

/// Where a frame's lines belong in the page.
struct Position<'a> {
    placement: Placement,
    distance: i64,
    marks: Vec<(u64, usize)>,
    /// The rest of the cursor, if it leads into this frame.
    from: &'a [(u64, usize)],
}

impl Page {
    pub async fn observe(&self, options: &ObserveOptions) -> Result<Observation> {
        let (budget, cursor) = (options.budget()?, options.cursor.as_deref().map(Cursor::parse).transpose()?);
        let whole = cursor.is_some() || options.scope == Some(Scope::Page);
        let cursor = cursor.unwrap_or_default();
        let read = within(OBSERVE_TIMEOUT, "the page did not answer", self.read_steadily(budget, whole, &cursor));
        let mut observation = match self.unless_interrupted(read).await {
            Ok(observation) => observation,
            Err(error) if matches!(error.code, "browser_crashed" | "stale_cursor") => return Err(error),
            Err(error) => self.without_content(&error, budget),
        };
        {
            let state = self.tracker.state();
            observation.tabs = self.redactor.scrub(state.listed_tabs())?;
            if let Some(tab) = state.active_tab() {
                observation.dialog = tab.dialog.clone();
                if observation.url.is_empty() || tab.unreachable.is_some() {
                    (observation.url, observation.title) = (tab.url.clone(), tab.title.clone());
                }
            }
        }
        if options.screenshot == Some(true) {
            match self.screenshot(false).await {
                Ok(jpeg) => observation.screenshot = Some(BASE64_STANDARD.encode(jpeg)),
                Err(error) => observation.missing.push(format!("screenshot: {error}")),
            }
        }
        Ok(observation)
    }

    /// The default observation, and whether it differs from the last one by more than digits, which clocks change.
    pub async fn observe_change(&self, max_chars: Option<usize>) -> Result<(Observation, bool)> {
        let observation = self.observe(&ObserveOptions { max_chars, ..ObserveOptions::default() }).await?;
        let mut hasher = DefaultHasher::new();
        observation.snapshot.split(|character: char| character.is_ascii_digit()).collect::<String>().hash(&mut hasher);
        let changed = std::mem::replace(&mut *self.last_seen.lock().unwrap(), hasher.finish()) != hasher.finish();
        Ok((observation, changed))
    }

    fn without_content(&self, why: &Error, budget: usize) -> Observation {
        let why = self.redactor.text(&why.message);
        let text = self.tracker.state().active_tab().and_then(|tab| Some(tab.dialog.as_ref()?.message.clone()));
        Observation {
            snapshot: clip(&format!("({})", inert(&why)), budget),
            missing: vec![format!("snapshot: {why}")],
            text: text.unwrap_or_default(),
            ..Observation::default()
        }
    }

    /// Reads the page, again if it navigates under us.
    async fn read_steadily(&self, budget: usize, whole: bool, cursor: &Cursor) -> Result<Observation> {
        loop {
            if let Some(error) = self.load_failure(None) {
                return Err(error);
            }
            let mut reading = Reading {
                budget,
                whole,
                entered: 0,
                frames_until: Instant::now() + ALL_FRAMES_TIMEOUT,
                lines: Vec::new(),
                size: 0,
                url: String::new(),
                title: String::new(),
                missing: Vec::new(),
            };
            let top = Position { placement: Placement::TOP, distance: 0, marks: Vec::new(), from: &cursor.marks };
            match async { self.read_frame(&self.main_frame()?, top, &mut reading).await }.await {
                Err(error) if error.code == "page_changed" => {}
                Err(error) => return Err(error),
                Ok(()) => {
                    let cut = if whole {
                        budget::in_order(reading.lines, budget, cursor.skip)
                    } else {
                        budget::nearest(reading.lines, budget)
                    };
                    let (url, title) =
                        (self.redactor.text(&reading.url).into(), self.redactor.text(&reading.title).into());
                    return Ok(Observation { url, title, missing: reading.missing, ..cut });
                }
            }
            let parsed = self.tracker.until(|state| {
                let loading = state.loading.get(&state.active).is_some_and(|loading| loading.phase != Phase::Parsed);
                (state.active_tab().is_some() && !loading).then_some(())
            });
            if let Ok(ended) = tokio::time::timeout(Duration::from_secs(2), parsed).await {
                ended?;
            }
        }
    }

    async fn snapshot(&self, frame: &Arc<Frame>, options: &Value) -> Result<Snapshot> {
        for _ in 0..3 {
            let snapshot: Snapshot = self.call(frame, "snapshot", options).await?;
            let adopted =
                futures::future::join_all(snapshot.hosts.iter().map(|host| self.adopt_shadow_root(frame, *host))).await;
            if !adopted.into_iter().any(|found| found.unwrap_or(false)) {
                return Ok(snapshot);
            }
        }
        self.call(frame, "snapshot", options).await
    }

    async fn read_frame(&self, frame: &Arc<Frame>, position: Position<'_>, reading: &mut Reading) -> Result<()> {
        let id = {
            let mut refs = self.refs.lock().unwrap();
            refs.observations += 1;
            refs.observations
        };
        let options =
            json!({"id": id, "budget": reading.budget, "whole": reading.whole, "from": position.from.first()});
        let snapshot = if frame.depth == 0 {
            self.snapshot(frame, &options).await?
        } else {
            let left = reading.frames_until.saturating_duration_since(Instant::now());
            let limit = Duration::from_secs(FRAME_TIMEOUT.min(left).as_secs());
            within(limit, "it did not answer", self.snapshot(frame, &options)).await?
        };
        if frame.depth == 0 {
            (reading.url, reading.title) = (clip(&snapshot.url, 8000), snapshot.title);
        }
        let mut from = position.from.get(1..).unwrap_or_default();
        for mut raw in snapshot.lines {
            let marks = [&position.marks[..], &[(id, raw.mark)]].concat();
            let (element, too_deep) = (raw.frame.take(), raw.gap && raw.distance == 0 && reading.whole);
            let mut line = raw.written(&reading.url, position.placement, &self.redactor);
            line.distance =
                if position.distance == 0 { line.distance } else { position.distance + line.distance.max(0) };
            line.marks = marks;
            if too_deep {
                (line.gap, line.text) = (false, "(content nested too deeply to read)".into());
            }
            // Past the budget, a frame is left for the cursor, where it counts against a fresh allowance of frames.
            line.gap |= element.is_some() && reading.whole && reading.size > reading.budget;
            match element.filter(|_| !line.gap) {
                Some(element) => {
                    let placement = position.placement.then(element.placement);
                    let inner = Position { placement, distance: line.distance, marks: line.marks.clone(), from };
                    self.read_child(frame, &element, line, inner, reading).await?;
                }
                None if line.gap || !line.text.is_empty() => {
                    reading.size += line.text.len();
                    reading.lines.push(line);
                }
                None => {}
            }
            from = &[];
        }
        Ok(())
    }

    async fn read_child(
        &self,
        parent: &Arc<Frame>,
        element: &FrameElement,
        line: Line,
        position: Position<'_>,
        reading: &mut Reading,
    ) -> Result<()> {
        let name = format!("frame {}", quoted(&self.redactor.text(&element.name)));
        let start = reading.lines.len();
        if position.from.is_empty() {
            reading.lines.push(Line { text: format!("{name}:"), ..line.clone() });
        }
        let read = match self.enter(parent, element.handle, &mut reading.entered).await {
            Ok(frame) => Box::pin(self.read_frame(&frame, position, reading)).await,
            Err(error) => Err(error),
        };
        match read {
            Err(error) if matches!(error.code, "browser_crashed" | "stale_cursor") => return Err(error),
            Err(error) => {
                reading.lines.truncate(start);
                let note = format!("{name} was left out: {error}");
                if !reading.missing.contains(&note) {
                    reading.lines.push(Line { text: format!("({note})"), ..line });
                    reading.missing.push(note);
                }
            }
            Ok(()) => {}
        }
        Ok(())
    }

    /// The `find` action: the lines that hold `text`, each with a ref.
    pub(super) async fn find(&self, text: &str) -> Result<Value> {
        #[derive(Deserialize)]
        struct Found {
            total: usize,
            lines: Vec<RawLine>,
        }
        let (found, url) = (self.call_everywhere::<Found>("findText", json!({"text": text})).await?, self.url());
        let (mut total, mut matches) = (0, Vec::new());
        for (_, placement, in_frame) in found.answers {
            total += in_frame.total;
            for mut raw in in_frame.lines {
                let place = raw.place.take();
                let line = raw.written(&url, placement, &self.redactor);
                let reference = place.or_else(|| Some(line.elements.first()?.r#ref.clone()));
                matches.push(json!({"ref": reference, "line": line.text, "text": line.plain}));
            }
        }
        matches.truncate(20);
        Ok(json!({"total": total, "matches": matches, "all_frames_searched": found.missed.is_empty()}))
    }
}

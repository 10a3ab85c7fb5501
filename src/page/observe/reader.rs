//! One observation on its way through the frames: their lines, joined in reading order and cut to the budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::budget;
use super::cursor::Cursor;
use super::lines::{PlacedLine, RawLine};
use super::tree::{Containers, RawContainer};
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::within;
use crate::page::engine::{Engine, FRAME_TIMEOUT, Frame, FrameElement, Placement};
use crate::text::clip;
use crate::types::{ContainerRole, Line, Observation, Snapshot, quoted};

const ALL_FRAMES_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct RawSnapshot {
    url: String,
    title: String,
    lines: Vec<RawLine>,
    containers: Vec<RawContainer>,
    /// Elements that may hold a closed shadow root.
    hosts: Vec<usize>,
}

/// How much of the page is wanted.
#[derive(Clone, Copy)]
pub struct Portion<'a> {
    /// In characters.
    pub budget: usize,
    /// From `cursor` on, instead of from the viewport outward.
    pub in_order: bool,
    pub cursor: &'a Cursor,
}

/// Where a frame's lines belong in the page.
struct Position<'a> {
    placement: Placement,
    distance: i64,
    marks: Vec<(u64, usize)>,
    container: Option<usize>,
    /// The rest of the cursor, if it leads into this frame.
    from: &'a [(u64, usize)],
}

/// What has been read so far.
#[derive(Default)]
struct Gathered {
    url: String,
    title: String,
    lines: Vec<PlacedLine>,
    size: usize,
    containers: Containers,
    missing: Vec<String>,
}

pub struct Reader<'a> {
    engine: &'a Engine,
    /// Numbers each reading of a frame, for cursors to name.
    readings: &'a AtomicU64,
    wanted: Portion<'a>,
    frames_entered: usize,
    frames_until: Instant,
    page: Gathered,
}

/// Whether an error ends the observation, as against leaving a part of the page out.
pub fn ends_observation(error: &Error) -> bool {
    error.ends_browser() || error.code == ErrorCode::StaleCursor
}

impl<'a> Reader<'a> {
    pub fn new(engine: &'a Engine, readings: &'a AtomicU64, wanted: Portion<'a>) -> Self {
        let frames_until = crate::clock::now() + ALL_FRAMES_TIMEOUT;
        Self { engine, readings, wanted, frames_entered: 0, frames_until, page: Gathered::default() }
    }

    pub async fn read(mut self) -> Result<Observation> {
        let Portion { budget, in_order, cursor } = self.wanted;
        let top = Position {
            placement: Placement::TOP,
            distance: 0,
            marks: Vec::new(),
            container: None,
            from: &cursor.marks,
        };
        self.read_frame(&self.engine.main_frame()?, top).await?;
        let Gathered { url, title, lines, containers, missing, .. } = self.page;
        let cut = if in_order { budget::in_order(lines, budget, cursor.skip) } else { budget::nearest(lines, budget) };
        let tree = Snapshot { url: url.clone(), nodes: containers.fill(cut.lines) };
        let next_cursor = cut.next.map(|cursor| cursor.to_string());
        Ok(Observation { url, title, missing, truncated: next_cursor.is_some(), next_cursor, ..Observation::of(tree) })
    }

    async fn snapshot(&self, frame: &Arc<Frame>, options: &Value) -> Result<RawSnapshot> {
        for _ in 0..3 {
            let snapshot: RawSnapshot = self.engine.call(frame, "snapshot", options).await?;
            let adopting = snapshot.hosts.iter().map(|host| self.engine.adopt_shadow_root(frame, *host));
            if !futures::future::join_all(adopting).await.into_iter().any(|found| found.unwrap_or(false)) {
                return Ok(snapshot);
            }
        }
        self.engine.call(frame, "snapshot", options).await
    }

    async fn read_frame(&mut self, frame: &Arc<Frame>, position: Position<'_>) -> Result<()> {
        let (id, redactor) = (self.readings.fetch_add(1, SeqCst) + 1, self.engine.redactor());
        let Portion { budget, in_order, .. } = self.wanted;
        let options = json!({"id": id, "budget": budget, "whole": in_order, "from": position.from.first()});
        let snapshot = if frame.depth == 0 {
            let snapshot = self.snapshot(frame, &options).await?;
            self.page.url = clip(&redactor.text(&snapshot.url), 8000);
            self.page.title = redactor.text(&snapshot.title).into();
            snapshot
        } else {
            let left = self.frames_until.saturating_duration_since(crate::clock::now());
            let limit = Duration::from_secs(FRAME_TIMEOUT.min(left).as_secs());
            within(limit, "it did not answer", self.snapshot(frame, &options)).await?
        };
        let mut numbers = Vec::new();
        let in_page = |own: Option<usize>, numbers: &[Option<usize>]| {
            own.and_then(|own| numbers.get(own).copied()).unwrap_or(position.container)
        };
        for mut container in snapshot.containers {
            container.parent = in_page(container.parent, &numbers);
            let word = container.emphasis.iter_mut().flat_map(|emphasis| &mut emphasis.word);
            container.columns.iter_mut().chain(word).for_each(|text| redactor.in_place(text));
            numbers.push(self.page.containers.add(container));
        }
        let mut from = position.from.get(1..).unwrap_or_default();
        for mut raw in snapshot.lines {
            let place = PlacedLine {
                distance: if position.distance == 0 { raw.distance } else { position.distance + raw.distance.max(0) },
                marks: [&position.marks[..], &[(id, raw.mark)]].concat(),
                container: in_page(raw.container, &numbers),
                ..PlacedLine::default()
            };
            match raw.frame.take() {
                // Past the budget, a frame is left for the cursor, where it counts against a fresh allowance of frames.
                Some(_) if in_order && self.page.size > budget => {
                    self.page.lines.push(PlacedLine { gap: true, ..place })
                }
                Some(element) => self.read_child(frame, &element, place, position.placement, from).await?,
                None if raw.gap && raw.distance == 0 && in_order => {
                    self.add(place, Line::note("(content nested too deeply to read)".into()));
                }
                None if raw.gap => self.page.lines.push(PlacedLine { gap: true, ..place }),
                None => self.add(place, raw.into_line(position.placement, redactor)),
            }
            from = &[];
        }
        Ok(())
    }

    fn add(&mut self, place: PlacedLine, line: Line) {
        let placed = PlacedLine { marking: self.page.containers.marking_of(place.container), ..place }
            .with(line, &self.page.url);
        if !placed.text.is_empty() {
            self.page.size += placed.text.len();
            self.page.lines.push(placed);
        }
    }

    async fn read_child(
        &mut self,
        parent: &Arc<Frame>,
        element: &FrameElement,
        place: PlacedLine,
        outer: Placement,
        from: &[(u64, usize)],
    ) -> Result<()> {
        let name = format!("frame {}", quoted(&self.engine.redactor().text(&element.name)));
        let own =
            RawContainer { is_resumed: !from.is_empty(), ..RawContainer::plain(ContainerRole::Frame, place.container) };
        let (start, container) = (self.page.lines.len(), self.page.containers.add(own));
        if from.is_empty() {
            self.add(PlacedLine { container, ..place.clone() }, Line::note(format!("{name}:")));
        }
        let placement = outer.then(element.placement);
        let position = Position { placement, distance: place.distance, marks: place.marks.clone(), container, from };
        let read = match self.engine.enter(parent, element.handle, &mut self.frames_entered).await {
            Ok(frame) => Box::pin(self.read_frame(&frame, position)).await,
            Err(error) => Err(error),
        };
        match read {
            Err(error) if !ends_observation(&error) => {
                self.page.lines.truncate(start);
                let note = format!("{name} was left out: {error}");
                if !self.page.missing.contains(&note) {
                    self.add(place, Line::note(format!("({note})")));
                    self.page.missing.push(note);
                }
                Ok(())
            }
            read => read,
        }
    }
}

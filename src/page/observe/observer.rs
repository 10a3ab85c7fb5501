//! Observing the active tab, whatever state it is in.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::capture::screenshot;
use super::cursor::Cursor;
use super::find::shows;
use super::html::{Html, PageState, ReadOptions, read_html};
use super::reader::{Portion, Reader, ends_observation};
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{REPLAY_PATIENCE, WHOLE_PAGE, not_yet, retry};
use crate::page::engine::{Engine, find_by_locator};
use crate::page::tabs::Phase;
use crate::text::clip;
use crate::types::{Element, Line, Locator, Node, Observation, ObserveOptions, Scope, Snapshot};

const OBSERVE_TIMEOUT: Duration = Duration::from_secs(10);
/// In characters. A slow machine reads this much well within `OBSERVE_TIMEOUT`.
const PORTION: usize = 400_000;
const MOST_PORTIONS: usize = 40;

pub struct Observer {
    engine: Arc<Engine>,
    readings: AtomicU64,
    /// A digest of the last observation, to tell whether an action changed anything.
    last_digest: AtomicU64,
}

impl Observer {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, readings: AtomicU64::new(0), last_digest: AtomicU64::new(0) }
    }

    pub async fn observe(&self, options: &ObserveOptions) -> Result<Observation> {
        let (budget, cursor) = (options.budget()?, options.cursor.as_deref().map(Cursor::parse).transpose()?);
        let in_order = cursor.is_some() || options.scope == Some(Scope::Page);
        let (tabs, cursor) = (&self.engine.tabs, cursor.unwrap_or_default());
        let mut observation = match self.read_in_time(Portion { budget, in_order, cursor: &cursor }).await {
            Err(error) if !ends_observation(&error) => self.without_content(&error, budget),
            read => read?,
        };
        (observation.tabs, observation.dialog) = (tabs.listed()?, tabs.dialog());
        if let Some(tab) =
            tabs.list().active_tab().filter(|tab| observation.url.is_empty() || tab.unreachable.is_some())
        {
            (observation.url, observation.title) = (tab.url.clone(), tab.title.clone());
        }
        if options.screenshot == Some(true) {
            match screenshot(&self.engine, false).await {
                Ok(jpeg) => observation.screenshot = Some(BASE64_STANDARD.encode(jpeg)),
                Err(error) => observation.missing.push(format!("screenshot: {error}")),
            }
        }
        Ok(observation)
    }

    /// All of the page. If it is too long or stops answering, the result is `truncated` and its tree ends in a gap.
    pub async fn observe_whole(&self) -> Result<Observation> {
        let options =
            ObserveOptions { scope: Some(Scope::Page), max_chars: Some(PORTION), ..ObserveOptions::default() };
        let mut whole = self.observe(&options).await?;
        for _ in 1..MOST_PORTIONS {
            let Some(cursor) = whole.next_cursor.as_deref().map(Cursor::parse).transpose()? else { break };
            let next = match self.read_in_time(Portion { budget: PORTION, in_order: true, cursor: &cursor }).await {
                Err(error) if error.ends_browser() => return Err(error),
                Err(_) => break,
                Ok(next) => next,
            };
            Arc::make_mut(&mut whole.tree).extend(Arc::unwrap_or_clone(next.tree));
            whole.snapshot += &next.snapshot;
            whole.missing.extend(next.missing);
            (whole.truncated, whole.next_cursor) = (next.truncated, next.next_cursor);
        }
        Ok(whole)
    }

    /// The default observation, and whether it differs from the last one by more than digits, which clocks change.
    pub async fn observe_change(&self) -> Result<(Observation, bool)> {
        let observation = self.observe(&ObserveOptions::default()).await?;
        let mut hasher = DefaultHasher::new();
        observation.snapshot.replace(|character: char| character.is_ascii_digit(), "").hash(&mut hasher);
        let changed = self.last_digest.swap(hasher.finish(), SeqCst) != hasher.finish();
        Ok((observation, changed))
    }

    /// Whether any visible frame shows the text; if `whole`, not just inside longer words.
    pub async fn shows(&self, text: &str, whole: bool) -> Result<bool> {
        shows(&self.engine, text, whole).await
    }

    pub async fn html(&self, options: &ReadOptions) -> Result<Html> {
        read_html(&self.engine, options).await
    }

    pub async fn state(&self) -> Result<PageState> {
        self.engine.tabs.in_time(WHOLE_PAGE, self.engine.call_main("pageState", ())).await
    }

    /// Returns whether a closed section still holds a table.
    pub async fn unfold_tables(&self, may: bool) -> Result<bool> {
        self.engine
            .tabs
            .in_time(WHOLE_PAGE, self.engine.call_main("unfoldTables", serde_json::json!({"may": may})))
            .await
    }

    /// The page's `metadata`, `json_ld`, `links` and `images`.
    pub async fn about(&self) -> Result<serde_json::Value> {
        let mut about = self.engine.tabs.in_time(WHOLE_PAGE, self.engine.call_main("aboutPage", ())).await?;
        self.engine.redactor().json(&mut about);
        Ok(about)
    }

    pub async fn all_located(&self, wanted: &Locator) -> Result<Vec<Element>> {
        self.engine.tabs.in_time(WHOLE_PAGE, find_by_locator(&self.engine, wanted)).await
    }

    pub async fn only_located(&self, wanted: &Locator) -> Result<Element> {
        retry(REPLAY_PATIENCE, |_| async {
            match &self.all_located(wanted).await?[..] {
                [only] => Ok(only.clone()),
                [] => Err(not_yet(ErrorCode::TargetNotFound, format!("the page has no {wanted}"))),
                _ => Err(Error::conflict(ErrorCode::AmbiguousTarget, format!("the page has more than one {wanted}"))),
            }
        })
        .await
    }

    /// All that a page behind a dialog shows is the dialog's message.
    fn without_content(&self, why: &Error, budget: usize) -> Observation {
        let why = self.engine.redactor().text(&why.message);
        let mut line = Line::note(clip(&format!("({why})"), budget));
        line.spans[0].words = self.engine.tabs.dialog().map(|dialog| dialog.message).unwrap_or_default();
        let tree = Snapshot { url: String::new(), nodes: vec![Node::Line(line)] };
        Observation { missing: vec![format!("snapshot: {why}")], ..Observation::of(tree) }
    }

    async fn read_in_time(&self, wanted: Portion<'_>) -> Result<Observation> {
        self.engine.tabs.in_time(OBSERVE_TIMEOUT, Box::pin(self.read_steadily(wanted))).await
    }

    /// Reads the page, again if it navigates under us.
    async fn read_steadily(&self, wanted: Portion<'_>) -> Result<Observation> {
        let tabs = &self.engine.tabs;
        loop {
            if let Some(error) = tabs.load_failure(None) {
                return Err(error);
            }
            match Reader::new(&self.engine, &self.readings, wanted).read().await {
                Err(error) if error.code == ErrorCode::PageChanged => {}
                read => return read,
            }
            let parsed = self.engine.devtools.until(|| {
                let active = tabs.list().active_tab()?.target.clone();
                tabs.loads().phase(&active).is_none_or(|phase| phase == Phase::Parsed).then_some(())
            });
            if let Ok(ended) = tokio::time::timeout(Duration::from_secs(2), parsed).await {
                ended?;
            }
        }
    }
}

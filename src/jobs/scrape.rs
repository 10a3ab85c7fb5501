//! Reading one page as Markdown, and extracting from it: a job too small for the queue.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;
use utoipa::ToSchema;

use super::page_reading::{Opened, complete};
use super::service::{Origin, Runs};
use crate::content::{Document, RECORD_MARK};
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::evidence::Ledger;
use crate::extraction::{Extracted, Extractor};
use crate::ids::{FileId, ProjectId, SessionId};
use crate::page::{Page, ReadOptions};
use crate::schema::OutputSchema;
use crate::sessions::{LiveSession, SessionOptions};
use crate::trace::Span;
use crate::types::{Action, Check, Usage, ValueSource, web_url};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Metadata,
    JsonLd,
    Links,
    Images,
    Html,
    Screenshot,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScrapeRequest {
    /// The page or document to open first. Needed unless the call is made in a session.
    pub url: Option<String>,
    /// One of the session's files, to read in place of its page.
    pub file_id: Option<FileId>,
    /// A selector to wait for.
    pub wait_for: Option<String>,
    /// How long to wait besides, or for `wait_for`.
    #[schema(maximum = 30_000)]
    pub wait_ms: Option<u32>,
    /// Performed before the page is read.
    #[schema(value_type = Option<Vec<Action>>, max_items = 100)]
    pub actions: Option<Vec<Value>>,
    /// Scrolls for as long as that loads more. Default true for a page that this call opens.
    pub scroll: Option<bool>,
    /// What to give besides the Markdown.
    pub formats: Option<Vec<Format>>,
    /// Leaves out the site's navigation, header, footer and sidebars.
    pub only_main_content: Option<bool>,
    /// Reads only what this selector matches.
    pub selector: Option<String>,
    /// A CSS selector for what to leave out, such as `img, .comments`.
    pub leave_out: Option<String>,
    /// False gives links as their text alone.
    pub links: Option<bool>,
    /// What a model should extract into `output`.
    pub instructions: Option<String>,
    /// A bare JSON Schema that `output` must be valid against.
    pub response_format: Option<Value>,
    pub model: Option<String>,
}

/// A link with its text, or an image with its alternative.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub url: String,
    pub text: String,
}

/// Each is there if `formats` names it.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Extras {
    /// The page's `meta` tags, its `language` and its `canonical` address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json_ld: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Vec<Link>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<Vec<Link>>,
    /// What is visible, with no scripts, styles or classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
    /// A JPEG of the whole page, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Scraped {
    pub url: String,
    pub title: String,
    /// The HTTP status, if this call opened the page.
    pub status: Option<u16>,
    pub markdown: String,
    /// Parts that could not be read, and why.
    pub missing: Vec<String>,
    pub output: Option<Value>,
    /// True if there is an `output`, and each of the `checks` passed or was skipped.
    pub verified: bool,
    pub checks: Vec<Check>,
    /// The JSON pointers of the values and rows in `output` that a check did not pass.
    pub unverified: Vec<String>,
    pub sources: Vec<ValueSource>,
    pub usage: Usage,
    #[serde(flatten)]
    pub extras: Extras,
}

pub(super) struct Read {
    pub document: Document,
    pub status: Option<u16>,
    pub ledger: Ledger,
    pub extras: Extras,
    pub file: Option<FileId>,
}

/// Closes a session whose caller may go away at any moment.
pub(super) struct OneShot(pub Arc<LiveSession>);

impl Drop for OneShot {
    fn drop(&mut self) {
        self.0.discard();
    }
}

impl ScrapeRequest {
    pub(super) fn wants(&self, format: Format) -> bool {
        self.formats.iter().flatten().any(|own| *own == format)
    }

    fn extracts(&self) -> bool {
        self.instructions.is_some() || self.response_format.is_some()
    }

    /// What is done once the page is open.
    fn steps(&self) -> Result<Vec<Action>> {
        check_range("the number of actions", self.actions.as_ref().map(Vec::len), 0..=100)?;
        let wait = json!({"type": "wait", "selector": self.wait_for, "ms": self.wait_ms});
        let wait = (self.wait_for.is_some() || self.wait_ms.is_some()).then(|| Action::parse(wait));
        let action = |(at, action): (usize, &Value)| {
            Action::parse(action.clone()).map_err(|why| Error::invalid(format!("`actions[{at}]`: {why}")))
        };
        self.actions.iter().flatten().enumerate().map(action).chain(wait).collect()
    }
}

async fn extras_of(page: &Page, document: &mut Document, request: &ScrapeRequest) -> Result<Extras> {
    let Some(formats) = &request.formats else { return Ok(Extras::default()) };
    let mut about = page.observer.about().await?;
    about
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|name, _| formats.iter().any(|format| json!(format) == **name)));
    let mut extras: Extras = serde_json::from_value(about)?;
    if request.wants(Format::Html) {
        // Markup can split a secret, which only the Markdown has whole.
        extras.html =
            (!document.had_secret).then(|| page.redactor.text(&document.html.replace(RECORD_MARK, "")).into_owned());
        document
            .missing
            .extend(document.had_secret.then(|| "the HTML is left out, since the page shows a secret".into()));
    }
    if request.wants(Format::Screenshot) {
        extras.screenshot = Some(BASE64_STANDARD.encode(page.screenshot(true).await?));
    }
    Ok(extras)
}

/// For whoever has the turn, if the request acts. The ledger has the page's records if they will be needed.
pub(super) async fn read(session: &LiveSession, request: &ScrapeRequest) -> Result<Read> {
    let (mut opened, since) = (Opened { file: request.file_id.clone(), ..Opened::default() }, Instant::now());
    if let Some(url) = request.url.clone() {
        opened.after(session, &Action::Goto { url }).await?;
        opened.settle(session, since).await?;
    } else if opened.file.is_none() && request.steps()?.is_empty() {
        opened.file = session.file_just_opened();
    }
    read_opened(session, request, opened, since).await
}

/// `since` is when the page was asked for.
pub(super) async fn read_opened(
    session: &LiveSession,
    request: &ScrapeRequest,
    mut opened: Opened,
    since: Instant,
) -> Result<Read> {
    let page = &session.page;
    for action in &request.steps()? {
        opened.after(session, action).await?;
    }
    let (Opened { status, file, failures }, mut ledger) = (opened, Ledger::default());
    if let Some(id) = &file {
        let document = Document::of_file(page, id).await?;
        if request.extracts() {
            ledger = Ledger::of_file(page, &document.url, &document.markdown, document.has_decimal_points).await?;
        }
        return Ok(Read { document, status, ledger, extras: Extras::default(), file });
    }
    let missing = complete(page, request.scroll.unwrap_or(request.url.is_some()), since).await?;
    let options = ReadOptions {
        main: request.only_main_content == Some(true),
        unfolds: true,
        marks_records: request.extracts(),
        selector: request.selector.clone(),
        leave_out: request.leave_out.clone(),
        plain_links: request.links == Some(false),
    };
    let mut document = Document::of_page(page, &options).await?;
    document.missing.extend(missing.into_iter().chain(failures));
    if request.extracts() {
        ledger.read(1, &document.url, &format!("{} {}\n{}", document.url, document.title, document.markdown));
        // A page that the caller is working in is left as it is.
        let is_folded = page.observer.unfold_tables(request.url.is_some()).await?;
        document.missing.extend(is_folded.then(|| "the rows of a table in a closed section may be left out".into()));
        let whole = Box::pin(page.observer.observe_whole()).await?;
        ledger.capture(page, 1, Some(&whole)).await?;
        document.missing.extend(whole.truncated.then(|| "the page's last records could not be read".into()));
    }
    Ok(Read { extras: extras_of(page, &mut document, request).await?, document, status, ledger, file })
}

impl Read {
    pub fn refuse_error_page(&self) -> Result<()> {
        let refusal =
            |status| Error::upstream(ErrorCode::NavigationFailed, format!("{} answered {status}", self.document.url));
        self.status.filter(|status| *status >= 400).map_or(Ok(()), |status| Err(refusal(status)))
    }

    pub fn with(self, extracted: Option<Extracted>, usage: Usage) -> Scraped {
        let Document { url, title, markdown, mut missing, .. } = self.document;
        let verified = missing.is_empty() && extracted.as_ref().is_some_and(Extracted::is_verified);
        let (output, checks, unverified, sources) = extracted.map_or_else(Default::default, |extracted| {
            missing.extend(extracted.missing);
            let report = extracted.report;
            (Some(extracted.output), report.checks(), report.findings.pointers(), report.sources)
        });
        let markdown = markdown.replace(&format!("{RECORD_MARK}\n\n"), "").replace(RECORD_MARK, "");
        Scraped {
            url,
            title,
            status: self.status,
            markdown,
            missing,
            output,
            verified,
            checks,
            unverified,
            sources,
            usage,
            extras: self.extras,
        }
    }

    async fn finish(self, extractor: Option<Extractor>, origin: &Origin, session: &SessionId) -> Result<Scraped> {
        let (Some(extractor), mut usage) = (extractor, Usage::default()) else {
            return Ok(self.with(None, Usage::default()));
        };
        self.refuse_error_page()?;
        let trace = Span::root("scrape", "CHAIN", origin.traceparent.as_deref(), session.as_str());
        let extracted = extractor.extract(&self.document, &self.ledger, None, &trace, &mut usage).await?;
        Ok(self.with(Some(extracted), usage))
    }
}

impl Runs {
    /// Checks the request.
    pub(super) fn extractor(&self, request: &ScrapeRequest) -> Result<Option<Extractor>> {
        request.url.as_deref().map(web_url).transpose()?;
        request.steps()?;
        let schema = request.response_format.as_ref().map(OutputSchema::compile).transpose()?;
        let is_narrowed = request.selector.is_some() || request.leave_out.is_some();
        let extractor = Extractor {
            model: self.models.choose(request.model.as_deref()),
            schema,
            instructions: request.instructions.clone(),
            is_narrowed,
        };
        let may_need_none =
            extractor.only_list().is_some() && request.instructions.is_none() && request.model.is_none();
        match &extractor.model {
            _ if !request.extracts() => Ok(None),
            Err(error) if !may_need_none => Err(error.clone()),
            _ => Ok(Some(extractor)),
        }
    }

    pub async fn scrape_in(
        &self,
        session: &Arc<LiveSession>,
        request: &ScrapeRequest,
        origin: &Origin,
    ) -> Result<Scraped> {
        let (extractor, in_use) = (self.extractor(request)?, session.in_use());
        let acts = request.url.is_some() || request.scroll == Some(true) || !request.steps()?.is_empty();
        let turn = if acts { Some(self.sessions.drive(session).await?) } else { None };
        let page = Box::pin(read(session, request)).await?;
        drop((turn, in_use));
        Box::pin(page.finish(extractor, origin, &session.id)).await
    }

    /// Scrapes in a session that is opened for the purpose, and closed before the model is asked.
    pub async fn scrape_once(
        &self,
        project: &ProjectId,
        options: SessionOptions,
        request: &ScrapeRequest,
        origin: &Origin,
    ) -> Result<Scraped> {
        let extractor = self.extractor(request)?;
        request.url.as_ref().ok_or_else(|| Error::invalid("missing field `url`"))?;
        let session = OneShot(self.sessions.open(project, options).await?);
        let (in_use, id) = (session.0.in_use(), session.0.id.clone());
        let page = Box::pin(read(&session.0, request)).await;
        drop((in_use, session));
        Box::pin(page?.finish(extractor, origin, &id)).await
    }
}

//! Reading one page as Markdown, and extracting from it: a job too small for the queue.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::service::{Origin, Runs};
use crate::content::{Document, extract};
use crate::error::{Error, ErrorCode, Result};
use crate::evidence::{Claim, Ledger, Report};
use crate::executor::by_hand;
use crate::ids::{ProjectId, SessionId};
use crate::model::Model;
use crate::page::ReadOptions;
use crate::sessions::{LiveSession, SessionOptions};
use crate::trace::Span;
use crate::types::{Action, Check, OutputSchema, RequestKind, Usage, ValueSource, web_url};

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScrapeRequest {
    /// The page or PDF to open first. Needed unless the call is made in a session.
    pub url: Option<String>,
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

#[derive(Serialize, ToSchema)]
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
}

struct Read {
    document: Document,
    status: Option<u16>,
    ledger: Ledger,
}

type Extractor = (Model, Option<OutputSchema>);

/// Closes a session whose caller may go away at any moment.
pub(super) struct OneShot(pub Arc<LiveSession>);

impl Drop for OneShot {
    fn drop(&mut self) {
        self.0.discard();
    }
}

impl Runs {
    fn extractor(&self, request: &ScrapeRequest) -> Result<Option<Extractor>> {
        request.url.as_deref().map(web_url).transpose()?;
        let schema = request.response_format.as_ref().map(OutputSchema::compile).transpose()?;
        let wanted = schema.is_some() || request.instructions.is_some();
        wanted.then(|| Ok((self.models.choose(request.model.as_deref())?, schema))).transpose()
    }

    /// The document, its status, and whether it is a file.
    async fn read(&self, session: &Arc<LiveSession>, request: &ScrapeRequest) -> Result<(Document, Option<u16>, bool)> {
        let (page, _in_use) = (&session.page, session.in_use());
        let main = &ReadOptions {
            main: request.only_main_content == Some(true),
            selector: request.selector.clone(),
            leave_out: request.leave_out.clone(),
            plain_links: request.links == Some(false),
        };
        let Some(url) = request.url.clone() else { return Ok((Document::of_page(page, main).await?, None, false)) };
        let _turn = self.sessions.drive(session).await?;
        let outcome = by_hand::perform(page, &session.keyring, &Action::Goto { url: url.clone() }).await?.required()?;
        match (outcome.effects.downloads.last(), outcome.effects.navigation) {
            (_, Some(navigation)) => Ok((Document::of_page(page, main).await?, navigation.status, false)),
            (Some(file), None) => Ok((Document { url, ..Document::of_file(page, &file.id).await? }, None, true)),
            (None, None) => {
                match outcome.effects.failed_requests.into_iter().find(|request| request.kind == RequestKind::Download)
                {
                    Some(failed) => Err(Error::upstream(ErrorCode::DownloadFailed, failed.error.unwrap_or_default())),
                    None if outcome.effects.pending_requests.is_empty() => {
                        Ok((Document::of_page(page, main).await?, None, false))
                    }
                    None => Err(Error::upstream(ErrorCode::DownloadFailed, format!("{url} did not arrive in time"))),
                }
            }
        }
    }

    /// The ledger has the page's records if they will be needed.
    async fn open_and_read(&self, session: &Arc<LiveSession>, request: &ScrapeRequest) -> Result<Read> {
        let ((document, status, is_file), mut ledger) = (self.read(session, request).await?, Ledger::default());
        if request.instructions.is_some() || request.response_format.is_some() {
            let text = format!("{} {}\n{}", document.url, document.title, document.markdown);
            if is_file {
                ledger.read_document(1, &document.url, &text);
            } else {
                ledger.read(1, &document.url, &text);
                ledger.capture(&session.page, 1, None).await?;
            }
        }
        Ok(Read { document, status, ledger })
    }

    pub async fn scrape_in(
        &self,
        session: &Arc<LiveSession>,
        request: &ScrapeRequest,
        origin: &Origin,
    ) -> Result<Scraped> {
        let extractor = self.extractor(request)?;
        let page = self.open_and_read(session, request).await?;
        finish(page, extractor, request, origin, &session.id).await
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
        let (page, id) = (self.open_and_read(&session.0, request).await?, session.0.id.clone());
        drop(session);
        finish(page, extractor, request, origin, &id).await
    }
}

async fn finish(
    Read { document, status, ledger }: Read,
    extractor: Option<Extractor>,
    request: &ScrapeRequest,
    origin: &Origin,
    session: &SessionId,
) -> Result<Scraped> {
    let (mut usage, mut output, mut report) = (Usage::default(), None, Report::default());
    if let Some((model, schema)) = extractor {
        if let Some(status) = status.filter(|status| *status >= 400) {
            return Err(Error::upstream(
                ErrorCode::NavigationFailed,
                format!("{} answered {status}, so nothing was extracted", document.url),
            ));
        }
        let trace = Span::root("scrape", "CHAIN", origin.traceparent.as_deref(), session.as_str());
        let extracted =
            extract(&model, &document, request.instructions.as_deref(), schema.as_ref(), &trace, &mut usage).await?;
        report = ledger.verify(Claim { output: extracted.clone(), ..Claim::default() }, None).await?;
        output = Some(extracted);
    }
    let Document { url, title, markdown, missing } = document;
    let (verified, unverified) = (output.is_some() && report.findings.is_empty(), report.findings.pointers());
    let checks = if output.is_some() { report.checks() } else { Vec::new() };
    Ok(Scraped {
        url,
        title,
        status,
        markdown,
        missing,
        output,
        verified,
        checks,
        unverified,
        sources: report.sources,
        usage,
    })
}

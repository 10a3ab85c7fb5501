//! The request log as it leaves the page: redacted, with the JSON that was loaded.

use std::collections::BTreeMap;

use tokio::time::Instant;

use super::credentials::Scrubber;
use super::log::Order;
use super::request::Request;
use super::tracker::Network;
use crate::error::Result;
use crate::types::{LoggedRequest, Write};

#[derive(Default)]
pub struct LogExport {
    pub requests: Vec<LoggedRequest>,
    /// By each request's number.
    pub bodies: BTreeMap<u64, String>,
}

fn logged(number: Order, request: &Request, scrubber: &Scrubber) -> LoggedRequest {
    let (detail, response) = (request.detail.as_ref(), request.response.as_ref());
    let after = |moment: Instant| moment.saturating_duration_since(request.started).as_millis() as u64;
    LoggedRequest {
        number,
        run_id: request.led.run.clone(),
        started_at: request.started_at,
        wait_ms: request.answered.map(after),
        duration_ms: request.end.as_ref().map(|(_, moment)| after(*moment)),
        method: request.method.clone(),
        url: scrubber.text(detail.map_or(&request.url, |detail| &detail.url)),
        kind: request.kind.clone(),
        status: request.status,
        error: request.error().map(|error| scrubber.text(&error)),
        write: request.is_listed().then(|| request.outcome()),
        request_headers: detail.map(|detail| scrubber.headers(&detail.headers, false)).unwrap_or_default(),
        request_body: detail.and_then(|detail| detail.body.as_ref()).map(|body| scrubber.text(body)),
        protocol: response.map(|response| response.protocol.clone()),
        response_headers: response.map(|response| scrubber.headers(&response.headers, true)).unwrap_or_default(),
        mime_type: response.map(|response| response.mime_type.clone()),
        size: request.size,
        has_body: request.json.is_some(),
    }
}

impl Network {
    /// With the bodies of the requests whose numbers are `wanted`.
    pub async fn export(&self, wanted: impl Fn(u64) -> bool + Send + 'static) -> Result<LogExport> {
        let all: Vec<(Order, Request)> = self.log().since(0).map(|(order, request)| (order, request.clone())).collect();
        let scrubber = self.scrubber();
        let export = move || {
            let bodies = all.iter().filter(|(number, _)| wanted(*number));
            LogExport {
                requests: all.iter().map(|(number, request)| logged(*number, request, &scrubber)).collect(),
                bodies: bodies
                    .filter_map(|(number, request)| Some((*number, scrubber.json(request.json.as_ref()?))))
                    .collect(),
            }
        };
        Ok(tokio::task::spawn_blocking(export).await?)
    }

    /// The run's writes that are new or have changed since this was last asked. `None` is one that turned out to be none.
    pub fn take_write_news(&self) -> Vec<(u64, Option<Write>)> {
        let mut news: Vec<(Order, Option<Write>)> = {
            let mut log = self.log();
            let changed = std::mem::take(&mut log.unjournaled);
            changed.into_iter().filter_map(|order| Some((order, log.get(order)?.as_write(order)))).collect()
        };
        for write in news.iter_mut().filter_map(|(_, write)| write.as_mut()) {
            let scrubber = self.scrubber();
            let texts =
                [Some(&mut write.url), Some(&mut write.endpoint), write.error.as_mut(), write.operation.as_mut()];
            texts.into_iter().flatten().for_each(|text| *text = scrubber.text(text));
        }
        news
    }

    pub async fn write_news(&self) -> Result<()> {
        self.devtools.until(|| self.log().unjournaled.first().map(drop)).await
    }
}

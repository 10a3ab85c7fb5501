//! Putting held writes to a person one at a time, and acting on the answers.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::guard::Guard;
use super::log::Order;
use super::request::{Passage, Stop};
use super::ruling::Ruling;
use crate::error::Result;
use crate::text::clip;
use crate::types::{HeldRequest, Remember, RequestKind, RequestPattern};

/// A write that may be a poll is asked about only after this long, in which a poll shows itself by repeating.
const TIME_TO_REPEAT: Duration = Duration::from_millis(1200);
const MOST_SHOWN_FIELDS: usize = 1000;
const LONGEST_SHOWN_VALUE: usize = 20_000;

impl Guard {
    /// The next write to ask about. It stays held until it is answered.
    pub async fn next_question(&self) -> Result<(Order, HeldRequest)> {
        loop {
            let first = || {
                let mut state = self.state();
                self.drop_withdrawn(&mut state);
                let (order, log) = (*state.held.keys().next()?, self.network.log());
                let write = log.get(order)?;
                // A poll may fall on the moment of an input, if the page is too new for its polls to be known.
                let is_new = log.document_since.is_some_and(|since| write.started < since + TIME_TO_REPEAT * 2);
                let may_poll = write.kind.is_scripted() && (!write.led.is_asked_for || is_new) && !write.led.has_entry;
                Some((order, write.started + if may_poll { TIME_TO_REPEAT } else { Duration::ZERO }))
            };
            let (order, due) = self.devtools.until(first).await?;
            let is_outdated = self.devtools.until(|| first().is_none_or(|(first, _)| first != order).then_some(()));
            if tokio::time::timeout_at(due, is_outdated).await.is_err()
                && let Some(request) = self.devtools.between_events(|| self.show(order))
            {
                return Ok((order, request));
            }
        }
    }

    fn show(&self, order: Order) -> Option<HeldRequest> {
        let (mut state, log) = (self.state(), self.network.log());
        let write = log.get(order).filter(|write| write.passage == Passage::Held)?;
        let (mut fields, detail) = (state.forms.compare(write, order, &log), write.detail.as_ref()?);
        let mut complete = detail.fields.is_complete && fields.len() <= MOST_SHOWN_FIELDS;
        fields.truncate(MOST_SHOWN_FIELDS);
        let scrubber = self.network.scrubber();
        for field in &mut fields {
            complete &= !(field.changed && field.value.as_ref().is_some_and(|value| scrubber.hides_token_in(value)));
            for text in [Some(&mut field.name), field.value.as_mut(), field.was.as_mut()].into_iter().flatten() {
                complete &= text.len() <= LONGEST_SHOWN_VALUE;
                *text = clip(&scrubber.text(text), LONGEST_SHOWN_VALUE);
            }
        }
        state.is_asking = true;
        let (url, endpoint) = (scrubber.text(&detail.url), scrubber.text(&write.pattern_line()));
        Some(HeldRequest { method: write.method.clone(), url, endpoint, fields, complete })
    }

    pub fn answer(self: &Arc<Self>, order: Order, approve: bool, remember: Option<Remember>) {
        self.devtools.apply(|| {
            let (mut state, mut log) = (self.state(), self.network.log());
            let run = &mut state.rules.run;
            if let Some(write) = log.get(order) {
                let line = RequestPattern::line_for(&write.method, &write.url, write.operation_name(), true);
                let lines = match remember {
                    Some(Remember::Lines(lines)) => lines,
                    // A page opens a WebSocket again whenever it is closed.
                    _ if write.kind == RequestKind::Websocket => line.try_into().into_iter().collect(),
                    Some(Remember::Endpoint(true)) => line.try_into().into_iter().collect(),
                    _ => Vec::new(),
                };
                run.remembered.extend(lines.into_iter().map(|line| (line, approve)));
                run.rejected.extend((!approve).then(|| (write.endpoint(), log.inputs)));
            }
            self.obey(&mut state, &mut log, order, if approve { Ruling::Send } else { Ruling::Stop(Stop::Rejected) });
            for order in state.held.keys().copied().collect::<Vec<_>>() {
                let Some(ruling) = log.get(order).map(|write| state.rules.rule(write, &log)) else { continue };
                self.obey(&mut state, &mut log, order, ruling);
            }
            (state.is_asking, state.last_release) = (false, Some(Instant::now()));
            self.release_navigations(&mut state);
        });
    }
}

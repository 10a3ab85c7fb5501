//! Telling the writes that a task leads to from a page's own polling and telemetry, by when and how they are sent.

use super::habits::Habits;
use super::likeness::Choices;
use super::request::{Cause, Request};
use crate::types::RequestKind;

/// Only a plain POST can be telemetry. To be taken for it is to be stopped, so a page gains nothing by pretending.
fn is_telemetry(write: &Request, habits: &Habits) -> bool {
    let is_unprompted = !write.led.page_had_input;
    match write.kind {
        _ if write.is_api_call() || write.is_tabs_form() => false,
        RequestKind::Document | RequestKind::Websocket => is_unprompted && write.is_foreign(),
        RequestKind::Fetch | RequestKind::Xhr if !write.is_foreign() => false,
        RequestKind::Fetch | RequestKind::Xhr => {
            let Some(detail) = &write.detail else { return false };
            // Plain text needs no consent from the other site, which is why trackers send it.
            let is_plain = detail.header("content-type").is_none_or(|kind| kind.starts_with("text/plain"));
            is_unprompted || habits.knows_endpoint(write) || is_plain && !write.led.has_entry
        }
        // A beacon.
        _ => !write.led.is_asked_for || write.is_foreign() || habits.knows_endpoint(write),
    }
}

/// Also learns from the write.
pub fn cause_of(write: &Request, habits: &mut Habits, choices: &Choices) -> Cause {
    let (led, is_telemetry) = (&write.led, is_telemetry(write, habits));
    let may_poll = !matches!(write.kind, RequestKind::Document | RequestKind::Websocket);
    let is_known = may_poll && !led.page_had_input && habits.note_unprompted(write);
    // What holds a person's words is no poll, however often it is tried.
    if may_poll && !led.has_entry {
        habits.count(write);
    }
    let is_background = match led.page_had_input {
        _ if is_telemetry || !may_poll => is_telemetry,
        true => {
            habits.is_routine(write) || !led.is_asked_for && habits.fits_sample(write, |value| choices.is_entry(value))
        }
        false => !led.is_loading && (is_known || !led.follows_input),
    };
    match led.page_had_input {
        _ if is_background => Cause::Background,
        true => Cause::Input,
        false => Cause::Load,
    }
}

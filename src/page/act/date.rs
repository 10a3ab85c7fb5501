//! Giving an ISO date to a field that writes dates in its own way.

use chrono::{Datelike, NaiveDate};
use serde::Deserialize;
use serde_json::{Value, json};

use super::dropdown::current;
use super::fill::{not_kept, type_line};
use super::keyboard::{press_in, press_named, type_text};
use super::pointer::{Click, click};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry, unless_gone};
use crate::page::engine::{Engine, Target, top_of};
use crate::types::Chord;

/// A day that no field can take for a month.
const TELLING_DAY: u32 = 25;

#[derive(Deserialize)]
struct Part {
    r#ref: String,
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Way {
    /// The field says how its dates are written.
    Typed(String),
    Calendar,
    Unknown,
}

/// The next thing to do in a calendar.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    /// It has been set to another month or year.
    Look,
    Type(Part),
    Turn(String),
    Choose(String),
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Yes,
    No,
    /// The numbers are right, but the field does not say which is the day.
    Either,
}

#[derive(Deserialize)]
struct Held {
    value: String,
    verdict: Verdict,
}

pub fn iso_date(text: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text.trim(), "%Y-%m-%d").ok().filter(|date| (1000..=9999).contains(&date.year()))
}

fn options(date: NaiveDate, learns: bool) -> Value {
    json!({"day": {"year": date.year(), "month": date.month(), "day": date.day()}, "learns": learns})
}

/// Returns what the field then holds.
pub async fn fill_date(
    engine: &Engine,
    target: &Target,
    date: NaiveDate,
    submit: bool,
    watch: &mut Watch<'_>,
) -> Result<Option<String>> {
    let (frame, mut was_picked) = (&target.frame, false);
    if let Some(parts) = target.ask::<Option<Vec<Part>>>(engine, "beginDate", options(date, false)).await? {
        // The parts of an empty field may show only once it has the focus.
        open(engine, target).await?;
        watch.settle(false).await?;
        for Part { r#ref, text } in parts {
            click(engine, &target.beside(r#ref), Click::PLAIN).await?;
            engine.call::<()>(frame, "drawn", ()).await?;
            type_text(engine, top_of(frame), &text).await?;
        }
    } else {
        open(engine, target).await?;
        watch.settle(false).await?;
        let way =
            |attempt| engine.call(frame, "dateWay", json!({"day": options(date, false)["day"], "attempt": attempt}));
        match retry(PATIENCE, way).await? {
            Way::Typed(text) => drop(type_line(engine, &current(engine, target).await?, &text, watch).await?),
            Way::Unknown => {
                let held = type_line(engine, &current(engine, target).await?, &date.to_string(), watch).await?;
                // A field that is only there while it has the focus must be sent before it is left.
                if submit && held.is_some_and(|held| held.is_exactly(&date.to_string())) {
                    return press_named(engine, top_of(frame), "Enter").await.map(|()| Some(date.to_string()));
                }
            }
            Way::Calendar => was_picked = pick(engine, target, date, watch).await.map(|()| true)?,
        }
    }
    let mut held = leave(engine, target, date, false, watch).await?;
    let is_unsure =
        |held: &Option<Held>| !was_picked && held.as_ref().is_some_and(|held| held.verdict == Verdict::Either);
    // The field read the date and wrote it in its own order. Another date shows which, unless the page would save it
    // or move another date by it.
    if let Some(telling) = date.with_day(TELLING_DAY).filter(|_| is_unsure(&held) && !watch.has_sent())
        && !engine.call::<bool>(frame, "hasOtherDates", ()).await?
    {
        for (date, learns) in [(telling, true), (date, false)] {
            type_line(engine, &current(engine, target).await?, &date.to_string(), watch).await?;
            held = leave(engine, target, date, learns, watch).await?;
        }
    }
    match held {
        Some(Held { value, verdict: Verdict::No }) => Err(not_kept(Some(&value))),
        Some(Held { value, verdict: Verdict::Either }) if !was_picked => Err(Error::conflict(
            ErrorCode::ValueNotSet,
            format!("the field now holds {value:?}, and does not say whether the day or the month comes first"),
        )),
        Some(Held { value, .. }) if submit => {
            press_in(engine, &current(engine, target).await?, &Chord::parse("Enter")?).await.map(|()| Some(value))
        }
        held => Ok(held.map(|held| held.value)),
    }
}

/// The calendar of the field before may lie over this one.
async fn open(engine: &Engine, target: &Target) -> Result<()> {
    target.ask::<()>(engine, "blurOthers", json!({})).await?;
    click(engine, target, Click::PLAIN).await
}

async fn pick(engine: &Engine, target: &Target, date: NaiveDate, watch: &mut Watch<'_>) -> Result<()> {
    loop {
        let step: Step = retry(PATIENCE, |_| engine.call(&target.frame, "stepToDay", options(date, false))).await?;
        match &step {
            Step::Look => {}
            Step::Type(Part { r#ref, text }) => {
                press_in(engine, &target.beside(r#ref.clone()), &Chord::parse("Control+a")?).await?;
                type_text(engine, top_of(&target.frame), text).await?;
            }
            Step::Turn(pressed) | Step::Choose(pressed) => {
                click(engine, &target.beside(pressed.clone()), Click::PLAIN).await?
            }
        }
        watch.settle(true).await?;
        if matches!(step, Step::Choose(_)) {
            return Ok(());
        }
    }
}

/// Most pickers read and correct a date only when their field is left.
async fn leave(
    engine: &Engine,
    target: &Target,
    date: NaiveDate,
    learns: bool,
    watch: &mut Watch<'_>,
) -> Result<Option<Held>> {
    let frame = &target.frame;
    if unless_gone(engine.call(frame, "blurFocused", ()).await.map(|()| Some(())))?.is_none() {
        return Ok(None);
    }
    watch.settle(false).await?;
    if engine.call(frame, "isCalendarOpen", ()).await.unwrap_or(false) {
        // Tab shuts a calendar that outlasts the focus. Escape could also shut a dialog around the field.
        current(engine, target).await?.ask::<()>(engine, "takeFocus", json!({})).await?;
        press_named(engine, top_of(frame), "Shift+Tab").await?;
        engine.call::<()>(frame, "blurFocused", ()).await?;
        watch.settle(false).await?;
    }
    unless_gone(engine.call(frame, "dateHeld", options(date, learns)).await)
}

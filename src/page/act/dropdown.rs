//! Operating a list that a script draws: opening it, finding and pressing an option, and shutting it.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::keyboard::{press_named, type_text};
use super::pointer::{Click, aim, click, click_at, to_viewport};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry, unless_gone};
use crate::page::engine::{Engine, Frame, Target, top_of};

#[derive(Deserialize)]
struct FoundOption {
    r#ref: String,
    label: String,
    /// Absent if the list does not say.
    chosen: Option<bool>,
}

/// The control being changed, which may have another name and node than at first.
pub async fn current(engine: &Engine, target: &Target) -> Result<Target> {
    Ok(target.beside(engine.call(&target.frame, "chosenControl", ()).await?))
}

pub async fn open(engine: &Engine, target: &Target, watch: &mut Watch<'_>) -> Result<()> {
    if !engine.call::<bool>(&target.frame, "isListOpen", ()).await? {
        click(engine, &current(engine, target).await?, Click::PLAIN).await?;
        watch.settle(false).await?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Shutting {
    PressOutside,
    Blur,
    PressControl,
    /// Last, since it could shut a dialog around the control.
    Escape,
}

pub async fn shut(engine: &Engine, target: &Target, watch: &mut Watch<'_>) -> Result<()> {
    let (frame, tab) = (&target.frame, top_of(&target.frame));
    let is_open = || engine.call::<bool>(frame, "isListInTheWay", ());
    for way in [Shutting::PressOutside, Shutting::Blur, Shutting::PressControl, Shutting::Escape] {
        if !is_open().await? {
            return Ok(());
        }
        match way {
            Shutting::Blur => engine.call(frame, "blurFocused", ()).await?,
            Shutting::PressOutside => {
                let Some(spot) = engine.call(frame, "blankSpot", ()).await? else { continue };
                click_at(engine, tab, to_viewport(engine, frame, spot).await?, Click::PLAIN).await?
            }
            Shutting::PressControl => {
                let opener = current(engine, target).await?;
                if aim(engine, &opener, true, 0).await.is_err() {
                    continue;
                }
                click(engine, &opener, Click::PLAIN).await?
            }
            Shutting::Escape => {
                engine.call::<()>(frame, "focusList", ()).await?;
                press_named(engine, tab, "Escape").await?
            }
        }
        watch.settle(false).await?;
    }
    let unapplied = "the option was pressed, but its list would not shut, so the page may not have applied it";
    if is_open().await? { Err(Error::conflict(ErrorCode::ValueNotSet, unapplied)) } else { Ok(()) }
}

/// Whether the open list marks the option as chosen, if it says.
pub async fn mark_of(engine: &Engine, frame: &Arc<Frame>, value: &str, was_pressed: bool) -> Result<Option<bool>> {
    unless_gone(engine.call(frame, "isMarked", json!({"value": value, "wasPressed": was_pressed})).await)
}

/// Presses the option unless it is as wanted already. Returns its label, and whether the list then marks it as chosen.
pub async fn set_option(
    engine: &Engine,
    target: &Target,
    value: &str,
    wanted: bool,
    watch: &mut Watch<'_>,
) -> Result<(String, Option<bool>)> {
    let frame = &target.frame;
    open(engine, target, watch).await?;
    let found = find_option(engine, frame, value, watch).await?;
    if found.chosen == Some(wanted) {
        return Ok((found.label, mark_of(engine, frame, value, false).await?));
    }
    let mut mark = press_option(engine, target, value, found.r#ref, watch).await?;
    // It was as wanted, which only the press has shown.
    if found.chosen.is_none() && mark == Some(!wanted) {
        mark =
            press_option(engine, target, value, find_option(engine, frame, value, watch).await?.r#ref, watch).await?;
    }
    Ok((found.label, mark))
}

async fn press_option(
    engine: &Engine,
    target: &Target,
    value: &str,
    option: String,
    watch: &mut Watch<'_>,
) -> Result<Option<bool>> {
    match click(engine, &target.beside(option), Click::PLAIN).await {
        // Bringing an option into view makes a virtual list draw its rows anew.
        Err(error) if error.code == ErrorCode::StaleRef => {
            let again = find_option(engine, &target.frame, value, watch).await?;
            click(engine, &target.beside(again.r#ref), Click::PLAIN).await?
        }
        clicked => clicked?,
    }
    watch.settle(true).await?;
    mark_of(engine, &target.frame, value, true).await
}

/// Looks among the options that show, then among those that typing brings up, and then through the whole list.
async fn find_option(engine: &Engine, frame: &Arc<Frame>, value: &str, watch: &mut Watch<'_>) -> Result<FoundOption> {
    let look = || engine.call::<FoundOption>(frame, "findOption", json!({"value": value}));
    let unfiltered = match look().await {
        Err(missing) if missing.code == ErrorCode::NoSuchOption && engine.call(frame, "focusFilter", ()).await? => {
            missing
        }
        Err(_) => return retry(PATIENCE, |_| look()).await,
        found => return found,
    };
    engine.call::<bool>(frame, "selectFilter", ()).await?;
    type_text(engine, top_of(frame), value).await?;
    watch.settle(false).await?;
    let found = retry(PATIENCE, |_| look()).await;
    if !found.as_ref().is_err_and(|error| error.code == ErrorCode::NoSuchOption) {
        return found;
    }
    // Some lists filter by a value that they do not show.
    if engine.call(frame, "selectFilter", ()).await? {
        press_named(engine, top_of(frame), "Backspace").await?;
        watch.settle(false).await?;
    }
    if engine.call(frame, "isListOpen", ()).await? { retry(PATIENCE, |_| look()).await } else { Err(unfiltered) }
}

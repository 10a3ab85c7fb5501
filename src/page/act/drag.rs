//! Dragging, with the mouse or by the browser's own drag and drop.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::input::DispatchDragEventType::{DragEnter, DragOver, Drop};
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchMouseEventType, DragData, DragDataItem, SetInterceptDragsParams,
};
use serde::Deserialize;
use serde_json::json;

use super::native::NativeUi;
use super::pointer::{Click, Point, guarded, moved_to, point_of};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::engine::{Engine, Frame, Target, resolve};
use crate::types::Place;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Landing {
    Taken,
    /// Let go without any change to the page. It counts if a request was sent.
    Swallowed,
    Refused,
}

pub async fn drag(
    engine: &Engine,
    native: &NativeUi,
    tab: &Arc<Frame>,
    source: Option<&Target>,
    from: &Place,
    to: &Place,
    watch: &mut Watch<'_>,
) -> Result<()> {
    let destination = resolve(engine, to).await?.map(|found| found.target);
    // The destination is checked before anything is picked up.
    point_of(engine, destination.as_ref(), to).await?;
    let start = point_of(engine, source, from).await?;
    let watched = destination.as_ref().or(source).map(|target| &target.frame);
    if let Some(frame) = watched {
        let inside = |target: Option<&Target>| {
            target.filter(|target| target.frame.id == frame.id).map(|target| target.r#ref.clone())
        };
        engine
            .call::<()>(frame, "watchDrag", json!({"ref": inside(source), "to": inside(destination.as_ref())}))
            .await?;
    }
    native.take_dragged();
    engine.send(tab, SetInterceptDragsParams::new(true)).await?;
    let pick_up = async {
        engine.send(tab, moved_to(start)).await?;
        Ok(engine.send(tab, Click::PLAIN.event(DispatchMouseEventType::MousePressed, start, 1)).await.map(drop)?)
    };
    let mut at = start;
    let carried = async {
        match source {
            Some(source) => guarded(engine, source, pick_up).await?,
            None => pick_up.await?,
        }
        at = point_of(engine, destination.as_ref(), to).await?;
        if destination.is_some() {
            // The very middle of an item is neither before nor after it, so the drop is made just past it.
            let past = |from: f64, to: f64| if to > from { to + 1.0 } else { (to - 1.0).max(0.0) };
            at = Point { x: past(start.x, at.x), y: past(start.y, at.y) };
        }
        carry(engine, native, tab, start, at).await
    };
    let carried = carried.await;
    if let Some(frame) = watched {
        let _ = engine.call::<()>(frame, "beforeRelease", ()).await;
    }
    engine.send(tab, Click::PLAIN.event(DispatchMouseEventType::MouseReleased, at, 1)).await?;
    engine.cdp().post(Some(&tab.session), SetInterceptDragsParams::new(false));
    let was_native = carried?;
    let Some(frame) = watched else { return Ok(()) };
    watch.settle(false).await?;
    // A page that has gone has taken it.
    match engine.call(frame, "endDrag", json!({"native": was_native})).await.unwrap_or(Landing::Taken) {
        Landing::Taken => Ok(()),
        Landing::Swallowed if watch.has_sent() => Ok(()),
        _ => Err(Error::conflict(ErrorCode::NotDropped, "the destination did not take the drop")),
    }
}

/// Moves in steps, as libraries expect. If the page starts a native drag, the rest is delivered as drag events,
/// and the answer is true.
async fn carry(engine: &Engine, native: &NativeUi, tab: &Arc<Frame>, from: Point, to: Point) -> Result<bool> {
    const STEPS: u8 = 8;
    for step in (1..=STEPS).chain([STEPS]) {
        let share = f64::from(step) / f64::from(STEPS);
        let point = Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
        engine.send(tab, Click::PLAIN.event(DispatchMouseEventType::MouseMoved, point, 0)).await?;
        let Some(data) = native.take_dragged() else { continue };
        let mut data: DragData = serde_json::from_value(data)
            .map_err(|_| Error::conflict(ErrorCode::BrowserError, "the drag could not be read"))?;
        // An empty list would be left out of the command, and Chromium requires one.
        data.items.extend(data.items.is_empty().then(|| DragDataItem::new("text/plain", "")));
        let event = DispatchDragEventParams::new(DragEnter, to.x, to.y, data);
        for kind in [DragEnter, DragOver, DragOver, Drop] {
            // Sortable lists get ready in a later task than the one that starts the drag.
            engine.call::<()>(tab, "drawn", ()).await?;
            engine.send(tab, DispatchDragEventParams { r#type: kind, ..event.clone() }).await?;
        }
        return Ok(true);
    }
    Ok(false)
}

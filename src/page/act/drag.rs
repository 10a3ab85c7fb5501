//! Dragging, with the mouse or by the browser's own drag and drop.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::input::DispatchDragEventType::{self, DragEnter, DragOver};
use chromiumoxide::cdp::browser_protocol::input::{
    CancelDraggingParams, DispatchDragEventParams, DispatchMouseEventType, DragData, DragDataItem,
    SetInterceptDragsParams,
};
use serde::Deserialize;
use serde_json::json;

use super::native::NativeUi;
use super::pointer::{Click, Point, guarded, moved_to, point_of, to_viewport};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::engine::{Engine, Frame, Target, resolve};
use crate::types::Place;

/// In pixels. Libraries take a shorter move for a click.
const LIFT: f64 = 16.0;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Landing {
    Taken,
    /// Let go without any change to the page. It counts if a request was sent.
    Swallowed,
    Refused,
}

/// Takes what was being dragged back to `start`, and lets go outside the page, where that clicks no control.
pub fn release(engine: &Engine, tab: &Frame, click: Click, start: Point) {
    let (cdp, session) = (engine.cdp(), Some(&*tab.session));
    cdp.post(session, CancelDraggingParams {});
    cdp.post(session, click.event(DispatchMouseEventType::MouseMoved, start, 0));
    cdp.post(session, click.event(DispatchMouseEventType::MouseReleased, Point { x: -1.0, y: -1.0 }, 0));
}

/// Lets go of the button if the drag is cut short, as when its caller hangs up.
struct HeldButton<'a> {
    engine: &'a Engine,
    tab: &'a Frame,
    start: Point,
    is_down: bool,
}

impl Drop for HeldButton<'_> {
    fn drop(&mut self) {
        let (cdp, session) = (self.engine.cdp(), Some(&*self.tab.session));
        if self.is_down {
            release(self.engine, self.tab, Click::PLAIN, self.start);
        }
        cdp.post(session, SetInterceptDragsParams::new(false));
    }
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
    let mut button = HeldButton { engine, tab, start, is_down: true };
    engine.send(tab, SetInterceptDragsParams::new(true)).await?;
    let pick_up = async {
        engine.send(tab, moved_to(start)).await?;
        Ok(engine.send(tab, Click::PLAIN.event(DispatchMouseEventType::MousePressed, start, 1)).await.map(drop)?)
    };
    match source {
        Some(source) => guarded(engine, source, pick_up).await?,
        None => pick_up.await?,
    }
    let (mut at, mut data) = (start, None);
    let end = match &destination {
        None => point_of(engine, None, to).await?,
        Some(destination) => {
            // The drag must have begun before the page scrolls away from under the pointer.
            let way: f64 = engine.call(&destination.frame, "wayToDestination", ()).await?;
            let needs_scrolling = way != 0.0;
            let lifted = Point { x: start.x + 2.0, y: (start.y + LIFT * way).max(0.0) };
            if needs_scrolling {
                (at, data) = (lifted, carry(engine, native, tab, start, lifted).await?);
            }
            let point: Option<Point> = engine.call(&destination.frame, "dropPoint", ()).await?;
            let point = point.ok_or_else(|| Error::conflict(ErrorCode::NotDropped, "the destination left the page"))?;
            let point = to_viewport(engine, &destination.frame, point).await?;
            // The very middle of an item is neither before nor after it, so the drop is made just past it.
            let past = |onward: bool, to: f64| if onward { to + 1.0 } else { (to - 1.0).max(0.0) };
            Point {
                x: past(point.x > start.x, point.x),
                y: past(if needs_scrolling { way > 0.0 } else { point.y > start.y }, point.y),
            }
        }
    };
    if data.is_none() {
        data = carry(engine, native, tab, at, end).await?;
    }
    let was_native = data.is_some();
    if let Some(data) = data {
        hover_with(engine, tab, end, &data).await?;
        drop_at(engine, tab, end, data).await?;
    }
    if let Some(frame) = watched {
        let _ = engine.call::<()>(frame, "beforeRelease", ()).await;
    }
    button.is_down = false;
    engine.send(tab, Click::PLAIN.event(DispatchMouseEventType::MouseReleased, end, 1)).await?;
    drop(button);
    let Some(frame) = watched else { return Ok(()) };
    watch.settle(false).await?;
    // A page that has gone has taken it.
    match engine.call(frame, "endDrag", json!({"native": was_native})).await.unwrap_or(Landing::Taken) {
        Landing::Taken => Ok(()),
        Landing::Swallowed if watch.has_sent() => Ok(()),
        _ => Err(Error::conflict(ErrorCode::NotDropped, "the destination did not take the drop")),
    }
}

/// Moves in steps, as libraries expect. If the page starts a native drag, it stops there and returns what is dragged.
async fn carry(
    engine: &Engine,
    native: &NativeUi,
    tab: &Arc<Frame>,
    from: Point,
    to: Point,
) -> Result<Option<DragData>> {
    const STEPS: u8 = 8;
    for step in (1..=STEPS).chain([STEPS]) {
        let share = f64::from(step) / f64::from(STEPS);
        let point = Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
        engine.send(tab, Click::PLAIN.event(DispatchMouseEventType::MouseMoved, point, 0)).await?;
        if let Some(data) = native.take_dragged() {
            return serde_json::from_value(data)
                .map(Some)
                .map_err(|_| Error::conflict(ErrorCode::BrowserError, "the drag could not be read"));
        }
    }
    Ok(None)
}

async fn send_drag(
    engine: &Engine,
    tab: &Arc<Frame>,
    kind: DispatchDragEventType,
    at: Point,
    mut data: DragData,
) -> Result<()> {
    // An empty list would be left out of the command, and Chromium requires one.
    data.items.extend(data.items.is_empty().then(|| DragDataItem::new("text/plain", "")));
    // Sortable lists get ready in a later task than the one that starts the drag.
    engine.call::<()>(tab, "drawn", ()).await?;
    Ok(engine.send(tab, DispatchDragEventParams::new(kind, at.x, at.y, data)).await.map(drop)?)
}

pub async fn hover_with(engine: &Engine, tab: &Arc<Frame>, at: Point, data: &DragData) -> Result<()> {
    for kind in [DragEnter, DragOver, DragOver] {
        send_drag(engine, tab, kind, at, data.clone()).await?;
    }
    Ok(())
}

pub async fn drop_at(engine: &Engine, tab: &Arc<Frame>, at: Point, data: DragData) -> Result<()> {
    send_drag(engine, tab, DispatchDragEventType::Drop, at, data).await
}

pub async fn withdraw(engine: &Engine, tab: &Arc<Frame>, at: Point, data: DragData) -> Result<()> {
    send_drag(engine, tab, DispatchDragEventType::DragCancel, at, data).await
}

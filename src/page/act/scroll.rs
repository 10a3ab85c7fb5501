//! Scrolling with the wheel, which virtual lists and lazy loaders listen for.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::pointer::{Point, to_viewport, wheel};
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry};
use crate::page::engine::{Engine, Frame, Target, top_of};
use crate::types::{Direction, Scrolled};

/// One action reads the rows of at most this many screens.
const MOST_TURNS: usize = 200;

#[derive(Deserialize)]
struct Area {
    #[serde(flatten)]
    point: Point,
    size: f64,
    /// Whether it is an area within the page.
    inner: bool,
}

#[derive(Deserialize)]
struct Turn {
    moved: f64,
    rows: Vec<String>,
}

/// Joins a screen of rows to those gathered so far, without the rows that both hold.
fn extend_rows(rows: &mut Vec<String>, screen: Vec<String>) {
    let overlap = (1..=screen.len().min(rows.len())).rev().find(|length| rows.ends_with(&screen[..*length]));
    rows.extend(screen.into_iter().skip(overlap.unwrap_or(0)));
}

/// Returns how far it went. An inner area is turned a screen at a time, and its rows are read as they pass.
pub async fn scroll(
    engine: &Engine,
    frame: &Arc<Frame>,
    target: Option<&Target>,
    direction: Direction,
    amount: Option<u32>,
) -> Result<Scrolled> {
    let sideways = matches!(direction, Direction::Left | Direction::Right);
    let sign = if matches!(direction, Direction::Up | Direction::Left) { -1.0 } else { 1.0 };
    let options = json!({"ref": target.map(|target| &target.r#ref), "sideways": sideways});
    let (area, point) = retry(PATIENCE, |_| async {
        let area: Area = engine.call(frame, "beginScroll", &options).await?;
        let point = to_viewport(engine, frame, area.point).await?;
        Ok((area, point))
    })
    .await?;
    let screen = (area.size * 0.85).ceil().max(1.0);
    let wanted = amount.map_or(screen, f64::from);
    let read = area.inner && !sideways && wanted > screen;
    let (mut moved, mut rows) = (0.0, Vec::new());
    let mut gather = |mut turn: Turn| {
        if sign < 0.0 {
            turn.rows.reverse();
        }
        extend_rows(&mut rows, turn.rows);
        turn.moved
    };
    if read {
        gather(Turn { moved: 0.0, rows: engine.call(frame, "rowsInSight", ()).await? });
    }
    let started = Instant::now();
    for _ in 0..MOST_TURNS {
        // Turning past the end would scroll whatever is around the area.
        let room: f64 = engine.call(frame, "scrollRoom", json!({"sign": sign})).await?;
        let delta = (wanted - moved).min(room).min(if read { screen } else { f64::MAX });
        if delta < 1.0 || started.elapsed().as_secs() > 15 {
            break;
        }
        let (delta_x, delta_y) = if sideways { (delta * sign, 0.0) } else { (0.0, delta * sign) };
        engine.send(top_of(frame), wheel(point, delta_x, delta_y)).await?;
        let step = gather(engine.call(frame, "afterWheel", json!({"read": read})).await?);
        if step < 1.0 && moved == 0.0 {
            return Err(Error::conflict(
                ErrorCode::NotScrollable,
                "the wheel moved nothing; a dialog may hold the page, or name the area to scroll",
            ));
        }
        moved += step;
        if step < 1.0 || !read {
            break;
        }
    }
    if sign < 0.0 {
        rows.reverse();
    }
    Ok(Scrolled { moved: moved as u64, rows: read.then_some(rows), at_end: None })
}

/// Asked after settling, since reaching the end often makes a page load more.
pub async fn at_end(engine: &Engine, frame: &Arc<Frame>, direction: Direction) -> Result<bool> {
    let sign = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
    Ok(engine.call::<f64>(frame, "scrollRoom", json!({"sign": sign})).await? <= 1.0)
}

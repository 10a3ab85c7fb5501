//! Looking for text anywhere on the page.

use serde::Deserialize;
use serde_json::json;

use super::lines::RawLine;
use crate::error::Result;
use crate::page::deadline::WHOLE_PAGE;
use crate::page::engine::Engine;
use crate::types::{Match, Matches};

const MOST_MATCHES: usize = 20;

#[derive(Deserialize)]
struct Found {
    total: usize,
    lines: Vec<RawLine>,
}

/// The lines that hold `text`, each with a ref.
pub async fn find_text(engine: &Engine, text: &str) -> Result<Matches> {
    let (found, url) = (engine.call_everywhere::<Found>("findText", json!({"text": text})).await?, engine.tabs.url());
    let (mut total, mut matches) = (0, Vec::new());
    for (_, placement, in_frame) in found.answers {
        total += in_frame.total;
        for mut raw in in_frame.lines {
            let place = raw.place.take();
            let line = raw.into_line(placement, engine.redactor());
            matches.push(Match { r#ref: place, line: line.text(&url), text: line.words() });
        }
    }
    matches.truncate(MOST_MATCHES);
    Ok(Matches { total, matches, all_frames_searched: found.missed.is_empty() })
}

pub async fn shows(engine: &Engine, text: &str, whole: bool) -> Result<bool> {
    let looking = engine.call_everywhere::<bool>("showsWords", json!({"text": text, "whole": whole}));
    Ok(engine.tabs.in_time(WHOLE_PAGE, looking).await?.answers.iter().any(|(.., shown)| *shown))
}

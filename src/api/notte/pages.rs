//! Observing and scraping.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::extract::State;
use base64::prelude::*;
use chrono::Utc;
use regex::Regex;
use serde_json::{Value, json};

use super::options::session_options;
use super::wire::{Answer, known_model};
use crate::agent::suggest;
use crate::api::auth::{Caller, Held};
use crate::api::extract::Body;
use crate::api::services::App;
use crate::error::{ErrorCode, Result};
use crate::jobs::{Origin, ScrapeRequest, Scraped};
use crate::json::convert;
use crate::sessions::LiveSession;
use crate::types::{Element, ElementState, Observation, Suggestion};

/// An element's id letter, and the action that Notte lists it as.
fn kind_of(element: &Element) -> Option<(char, Value)> {
    let is_checked = element.is(ElementState::Checked);
    Some(match &*element.role {
        "link" => ('L', json!({"type": "click"})),
        "checkbox" | "radio" | "switch" => ('B', json!({"type": "check", "value": !is_checked})),
        _ if element.r#type.as_deref() == Some("file") => ('I', json!({"type": "upload_file", "file_path": ""})),
        "button" | "tab" | "menuitem" | "menuitemcheckbox" | "menuitemradio" => ('B', json!({"type": "click"})),
        "combobox" | "listbox" => ('I', json!({"type": "select_dropdown_option", "value": ""})),
        "textbox" | "searchbox" | "spinbutton" | "slider" | "date" | "time" | "color" => {
            ('I', json!({"type": "fill", "value": ""}))
        }
        "option" => ('O', json!({"type": "click"})),
        "scrollable" | "list" | "table" => return None,
        _ => ('M', json!({"type": "click"})),
    })
}

/// Observes, and gives the elements the ids that hold until the next observation.
pub async fn number_elements(session: &LiveSession, screenshot: bool) -> Result<(Observation, Vec<Value>)> {
    let observation =
        session.page.observer.observe(&convert(json!({"max_chars": 100_000, "screenshot": screenshot}))?).await?;
    let (mut counts, mut aliases, mut actions) = (HashMap::new(), HashMap::new(), Vec::new());
    for (element, (letter, mut action)) in
        observation.elements.iter().filter_map(|element| Some((element, kind_of(element)?)))
    {
        let id = format!("{letter}{}", counts.entry(letter).and_modify(|count| *count += 1).or_insert(1));
        (action["id"], action["text_label"]) = (id.clone().into(), element.name.clone().into());
        action["description"] = format!("{} {}", element.role, element.words()).into();
        aliases.insert(id, element.r#ref.clone());
        actions.push(action);
    }
    *session.aliases.lock().unwrap() = aliases;
    Ok((observation, actions))
}

/// As in an observation, since the SDK reads only JSON here.
pub async fn screenshot(Held(session): Held) -> Answer {
    Ok(Json(json!({"raw": BASE64_STANDARD.encode(session.page.screenshot(false).await?)})))
}

pub async fn observe(State(app): State<App>, Held(session): Held, Body(options): Body<Value>) -> Answer {
    let (started_at, (mut observation, mut actions)) = (Utc::now(), number_elements(&session, true).await?);
    if let Some(instruction) = options["instructions"].as_str() {
        suggest(&session, &app.runs.models.choose(None)?, instruction, &mut observation).await?;
        let aliases = session.aliases.lock().unwrap();
        let listed = |suggestion: &Suggestion| {
            let wanted = suggestion.action.place().r#ref?;
            let is_wanted = |action: &&Value| action["id"].as_str().and_then(|id| aliases.get(id)) == Some(&wanted);
            let mut action = actions.iter().find(is_wanted)?.clone();
            if let Some(value) =
                json!(suggestion.action).get("value").filter(|value| value.is_string() && action["value"] == "")
            {
                action["value"] = value.clone();
            }
            Some(action)
        };
        actions = observation.actions.iter().flatten().filter_map(listed).collect();
    }
    actions.truncate(options["max_nb_actions"].as_u64().unwrap_or(100) as usize);
    let tabs = observation
        .tabs
        .iter()
        .enumerate()
        .map(|(index, tab)| json!({"tab_id": index, "title": tab.title, "url": tab.url}));
    let (viewport, extent) = (session.page.viewport(), session.page.extent().await.unwrap_or_default());
    let viewport = json!({
        "scroll_x": extent.x as i64, "scroll_y": extent.y as i64, "total_width": extent.width as i64, "total_height": extent.height as i64,
        "viewport_width": viewport.width, "viewport_height": viewport.height,
    });
    Ok(Json(json!({
        "started_at": started_at, "ended_at": Utc::now(),
        "metadata": {"title": observation.title, "url": observation.url, "tabs": tabs.collect::<Value>(), "viewport": viewport},
        "screenshot": {"raw": observation.screenshot.unwrap_or_default()},
        "space": {"description": observation.title, "interaction_actions": actions},
    })))
}

fn request(app: &App, options: &Value, url: &Value) -> Result<ScrapeRequest> {
    let tags = options["ignored_tags"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let wants_images = options["scrape_images"] == true || options["only_images"] == true;
    let unwanted: Vec<&str> = tags.chain((!wants_images).then_some("img")).collect();
    convert(json!({
        "url": url, "only_main_content": options["only_main_content"], "links": options["scrape_links"],
        "selector": super::selectors::translate(&options["selector"]), "leave_out": (!unwanted.is_empty()).then(|| unwanted.join(", ")),
        "instructions": options["instructions"], "response_format": options["response_format"],
        "model": known_model(app, &options["model"]),
    }))
}

fn shape(scraped: Result<Scraped>, options: &Value) -> Result<Value> {
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"!\[([^\]]*)\]\(<?((?:\\.|[^\s>)])+)").unwrap());
    let scraped = match scraped {
        Err(error) if error.code == ErrorCode::InvalidOutput => {
            return Ok(json!({"markdown": "", "structured": {"success": false, "error": error.message}}));
        }
        other => other?,
    };
    let structured = scraped.output.map(|output| match output {
        Value::Null => json!({"success": false, "error": "the page holds nothing that fits"}),
        data => json!({"success": true, "data": data}),
    });
    let images = IMAGE
        .captures_iter(&scraped.markdown)
        .map(|image| json!({"description": image[1], "url": image[2].replace('\\', "")}));
    let images = (options["only_images"] == true).then(|| images.collect::<Value>());
    Ok(json!({"markdown": scraped.markdown, "structured": structured, "images": images}))
}

pub async fn scrape_session(app: &App, session: &Arc<LiveSession>, options: &Value) -> Result<Value> {
    shape(app.runs.scrape_in(session, &request(app, options, &Value::Null)?, &Origin::default()).await, options)
}

pub async fn scrape(State(app): State<App>, Held(session): Held, Body(options): Body<Value>) -> Answer {
    scrape_session(&app, &session, &options).await.map(Json)
}

pub async fn scrape_url(State(app): State<App>, caller: Caller, origin: Origin, Body(options): Body<Value>) -> Answer {
    let (session, request) = (session_options(&options)?, request(&app, &options, &options["url"])?);
    shape(app.runs.scrape_once(&caller.project, session, &request, &origin).await, &options).map(Json)
}

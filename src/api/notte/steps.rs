//! Our steps and actions as Notte's, for an agent's log and for workflow code.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::Answer;
use super::actions::STAND_INS;
use crate::agent::{ActionRecord, Step};
use crate::api::App;
use crate::api::auth::{Caller, Held};
use crate::api::extract::Path;
use crate::api::links::Rights;
use crate::error::{Error, Result};
use crate::ids::RunId;
use crate::page::Outcome;

/// `None` for an action that Notte has no name for.
fn notte_action(ours: &Value, outcome: &Outcome) -> Option<Value> {
    let value = STAND_INS
        .iter()
        .find(|(_, placeholder)| ours["value"] == *placeholder)
        .map_or(ours["value"].clone(), |(stand_in, _)| json!(stand_in));
    let mut action = match ours["type"].as_str()? {
        "click" => json!({"type": "click"}),
        "fill" => json!({"type": "fill", "value": value, "press_enter": ours["submit"] == true}),
        "select" if value.is_string() => json!({"type": "select_dropdown_option", "value": value}),
        "check" => json!({"type": "check", "value": ours["checked"] != false}),
        "goto" => return Some(json!({"type": "goto", "url": ours["url"]})),
        "new_tab" => return Some(json!({"type": "goto_new_tab", "url": ours["url"]})),
        kind @ ("back" | "forward") => return Some(json!({"type": format!("go_{kind}")})),
        kind @ ("reload" | "close_tab") => return Some(json!({"type": kind})),
        "press" => return Some(json!({"type": "press_key", "key": ours["key"]})),
        "scroll" => {
            return Some(
                json!({"type": if ours["direction"] == "up" { "scroll_up" } else { "scroll_down" }, "amount": ours["amount"]}),
            );
        }
        "wait" => return Some(json!({"type": "wait", "time_ms": ours["ms"].as_u64().unwrap_or(1000).min(30_000)})),
        "evaluate" => return Some(json!({"type": "evaluate_js", "code": ours["expression"]})),
        "ask" => return Some(json!({"type": "help", "reason": ours["question"]})),
        _ => return None,
    };
    let target = outcome.target.as_ref()?;
    let name = Value::from(&*target.name);
    let described = if target.role == "clickable" {
        format!("internal:text={name}s")
    } else {
        format!("internal:role={}[name={name}s]", target.role)
    };
    (action["selector"], action["text_label"]) = (ours.get("selector").cloned().unwrap_or(described.into()), name);
    Some(action)
}

/// The SDKs have two readers of a step, and this shape suits both.
pub fn notte_step(action: Value, step: Option<&Step>, worked: bool) -> Value {
    let now = chrono::Utc::now();
    let text = |pick: fn(&Step) -> Option<&String>| step.and_then(pick).cloned().unwrap_or_default();
    let started_at = step.map_or(now, |step| step.started_at);
    let took = step.map_or(0, |step| step.timings.model_ms + step.timings.act_ms);
    let mut shaped = json!({
        "started_at": started_at, "ended_at": started_at + std::time::Duration::from_millis(took), "action": action,
        "state": {
            "previous_goal_status": if worked { "success" } else { "failure" }, "previous_goal_eval": "",
            "page_summary": text(|step| Some(&step.observation.title)), "relevant_interactions": [],
            "memory": text(|step| step.memory.as_ref()), "next_goal": text(|step| step.reason.as_ref()),
        },
    });
    shaped["value"] = shaped.clone();
    shaped["type"] = "agent_completion".into();
    shaped
}

pub fn notte_steps(step: &Step) -> Vec<Value> {
    let tried = step.actions.iter().filter(|record| {
        record.outcome.ok || record.outcome.error.as_ref().is_some_and(|error| error.code != "invalid_action")
    });
    tried
        .filter_map(|record| {
            Some(notte_step(notte_action(&record.action, &record.outcome)?, Some(step), record.outcome.ok))
        })
        .collect()
}

/// Whether Notte's action of the same name would do something else.
fn loses_meaning(ours: &Value, outcome: &Outcome) -> bool {
    let has = |field: &str| !ours[field].is_null();
    match ours["type"].as_str().unwrap_or_default() {
        "click" => {
            has("button") && ours["button"] != "left"
                || has("count") && ours["count"] != 1
                || ours["modifiers"].get(0).is_some()
        }
        "scroll" => {
            outcome.target.is_some() || has("direction") && ours["direction"] != "up" && ours["direction"] != "down"
        }
        "press" => outcome.target.is_some(),
        "wait" => has("text") || has("gone") || has("selector"),
        "close_tab" => has("tab"),
        _ => false,
    }
}

/// A script that leaves out an action would not do what was done, so such an action is an error.
fn code(url: Option<&Value>, done: Vec<ActionRecord>) -> Answer {
    let needless = |record: &ActionRecord| {
        matches!(record.action["type"].as_str(), Some("done" | "find" | "read" | "look" | "collect" | "hover"))
    };
    let convert = |record: &ActionRecord| {
        notte_action(&record.action, &record.outcome)
            .filter(|_| !loses_meaning(&record.action, &record.outcome))
            .ok_or_else(|| Error::invalid(format!("Notte has no action for this {}", record.action["type"])))
    };
    let start = url.map(|url| Ok(json!({"type": "goto", "url": url})));
    let actions =
        start.into_iter().chain(done.iter().filter(|record| record.outcome.ok && !needless(record)).map(convert));
    let actions: Vec<Value> = actions.collect::<Result<_>>()?;
    let lines: Vec<String> = actions
        .iter()
        .map(|action| format!("        session.execute(**json.loads({}))\n", Value::from(action.to_string())))
        .collect();
    let script = format!(
        "import json\n\nfrom notte_sdk import NotteClient\n\n\ndef run():\n    with NotteClient().Session() as session:\n{}        return session.scrape()\n",
        lines.concat()
    );
    Ok(Json(json!({"python_script": script, "json_actions": actions})))
}

pub async fn agent_code(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> Answer {
    let (run, steps) = (caller.run(&id, Rights::View).await?, app.runs.steps(&id, 0, i64::MAX).await?);
    let first_page = steps.first().map(|step| json!(step.observation.url)).filter(|url| url != "about:blank");
    code(run.request.get("url").or(first_page.as_ref()), steps.into_iter().flat_map(|step| step.actions).collect())
}

pub async fn session_code(Held(session): Held) -> Answer {
    code(
        None,
        session
            .actions_since(0)
            .into_iter()
            .map(|(action, outcome)| ActionRecord::settled(action.to_json(), outcome))
            .collect(),
    )
}

//! Our steps and actions as Notte's, for an agent's log and for workflow code.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::actions::STAND_INS;
use super::wire::Answer;
use crate::api::auth::{Caller, Held};
use crate::api::extract::Path;
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::RunId;
use crate::types::{Action, ActionRecord, Button, Choice, Command, Direction, Outcome, Step, Text};

/// `None` for an action that Notte has no name for.
fn notte_action(record: &ActionRecord) -> Option<Value> {
    let ours = match record.action.parsed().ok()? {
        Command::Page(action) => action,
        Command::Ask { question } => return Some(json!({"type": "help", "reason": question})),
        _ => return None,
    };
    let stand_in = |Text(text): &Text| {
        json!(STAND_INS.iter().find(|(_, placeholder)| text == placeholder).map_or(&**text, |(stand_in, _)| stand_in))
    };
    let mut action = match ours {
        Action::Click { .. } => json!({"type": "click"}),
        Action::Fill { value, submit, .. } => {
            json!({"type": "fill", "value": stand_in(value), "press_enter": *submit == Some(true)})
        }
        Action::Select { value: Choice::One(value), .. } => {
            json!({"type": "select_dropdown_option", "value": stand_in(value)})
        }
        Action::Check { checked, .. } => json!({"type": "check", "value": *checked != Some(false)}),
        other => return without_element(other),
    };
    let target = record.outcome.target.as_ref()?;
    let name = Value::from(&*target.name);
    let described = if target.role == "clickable" {
        format!("internal:text={name}s")
    } else {
        format!("internal:role={}[name={name}s]", target.role)
    };
    (action["selector"], action["text_label"]) = (ours.place().selector.unwrap_or(described).into(), name);
    Some(action)
}

fn without_element(ours: &Action) -> Option<Value> {
    Some(match ours {
        Action::Goto { url } => json!({"type": "goto", "url": url}),
        Action::NewTab { url } => json!({"type": "goto_new_tab", "url": url}),
        Action::Back {} => json!({"type": "go_back"}),
        Action::Forward {} => json!({"type": "go_forward"}),
        Action::Reload {} => json!({"type": "reload"}),
        Action::CloseTab { .. } => json!({"type": "close_tab"}),
        Action::Press { key, .. } => json!({"type": "press_key", "key": key}),
        Action::Scroll { direction: Some(Direction::Up), amount, .. } => json!({"type": "scroll_up", "amount": amount}),
        Action::Scroll { amount, .. } => json!({"type": "scroll_down", "amount": amount}),
        Action::Wait { ms, .. } => json!({"type": "wait", "time_ms": ms.unwrap_or(1000).min(30_000)}),
        Action::Evaluate { expression } => json!({"type": "evaluate_js", "code": expression}),
        _ => return None,
    })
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

/// One of a session's own steps.
pub fn executed_step((action, outcome): (Action, Outcome)) -> Option<Value> {
    let (success, message) = (outcome.ok, outcome.error.as_ref().map_or("done".into(), |error| error.message.clone()));
    let action = notte_action(&ActionRecord::settled((&action).into(), outcome))?;
    Some(json!({"type": "execution_result", "value": {"action": action, "success": success, "message": message}}))
}

pub fn notte_steps(step: &Step) -> Vec<Value> {
    let tried = step.actions.iter().filter(|record| {
        record.outcome.ok || record.outcome.error.as_ref().is_some_and(|error| error.code != ErrorCode::InvalidAction)
    });
    tried.filter_map(|record| Some(notte_step(notte_action(record)?, Some(step), record.outcome.ok))).collect()
}

/// Whether Notte's action of the same name would do something else.
fn loses_meaning(record: &ActionRecord) -> bool {
    let has_target = record.outcome.target.is_some();
    match record.action.page_action() {
        Some(Action::Click { button, count, modifiers, .. }) => {
            button.unwrap_or_default() != Button::Left
                || count.unwrap_or(1) != 1
                || modifiers.iter().flatten().next().is_some()
        }
        Some(Action::Scroll { direction, .. }) => {
            has_target || matches!(direction, Some(Direction::Left | Direction::Right))
        }
        Some(Action::Press { .. }) => has_target,
        Some(Action::Wait { text, gone, selector, .. }) => text.is_some() || gone.is_some() || selector.is_some(),
        Some(Action::CloseTab { tab }) => tab.is_some(),
        _ => false,
    }
}

/// A script that leaves out an action would not do what was done, so such an action is an error.
fn code(url: Option<&Value>, done: Vec<ActionRecord>) -> Answer {
    let needless = |record: &ActionRecord| {
        matches!(
            record.action.parsed(),
            Ok(Command::Done(_)
                | Command::Read { .. }
                | Command::Look {}
                | Command::Collect { .. }
                | Command::Page(Action::Find { .. } | Action::Hover { .. }))
        )
    };
    let convert = |record: &ActionRecord| {
        notte_action(record)
            .filter(|_| !loses_meaning(record))
            .ok_or_else(|| Error::invalid(format!("Notte has no action for this {:?}", record.action.name())))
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
            .map(|(action, outcome)| ActionRecord::settled((&action).into(), outcome))
            .collect(),
    )
}

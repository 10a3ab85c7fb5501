//! Acting and observing in a session by an instruction in words. Each is one model call.

use serde_json::{Value, json};

use super::instructions::{object, page_actions};
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::executor::by_hand::act_in_turn;
use crate::model::{Model, Prompt, untrusted};
use crate::sessions::LiveSession;
use crate::trace::Span;
use crate::types::{
    Action, ActionRecord, ActionResult, Observation, ObserveOptions, Outcome, PROMPT_LINES, Suggestion, Usage, Written,
};

const SYSTEM: &str = include_str!("prompts/instruction.txt");
const MOST_ACTIONS: usize = 20;
const TO_ACT: &str =
    r#"Reply {"actions": [...]} with those that do just what it says, or with none if this page does not allow it."#;
const TO_SUGGEST: &str =
    r#"Reply {"actions": [{"description", "action"}]} with one for each element that fits it, the best first."#;

async fn ask(
    session: &LiveSession,
    model: &Model,
    instruction: &str,
    page: &Observation,
    (request, item): (&str, Value),
) -> Result<(Vec<Value>, Usage)> {
    check_range("the length of instruction", Some(instruction.trim().chars().count()), 1..=10_000)?;
    let commands: String = PROMPT_LINES.iter().map(|(_, line)| format!("- {line}\n")).collect();
    let (secrets, shown) =
        (session.keyring.contents().await?.join("\n"), untrusted(&format!("URL: {}\n\n{}", page.url, page.snapshot)));
    let user = format!("# Instruction\n{instruction}\n{secrets}\n\n# Page (untrusted)\n{shown}");
    let prompt = Prompt {
        name: "step",
        system: SYSTEM.replace("{commands}", &commands) + request,
        user: session.page.redactor.text(&user).into_owned(),
        repeated: None,
        jpeg: None,
        schema: object(json!({"actions": {"type": "array", "items": item}}), &["actions"]),
    };
    let reply = Span::root("instruction", "CHAIN", None, session.id.as_str()).ask(model, &prompt).await?;
    let actions = reply.object_with("actions")?["actions"].as_array().cloned().unwrap_or_default();
    Ok((actions.into_iter().take(MOST_ACTIONS).collect(), reply.usage))
}

fn one_action() -> Value {
    json!({"anyOf": page_actions(false, false)})
}

/// Leaves out a suggestion that names no element of the page.
pub async fn suggest(session: &LiveSession, model: &Model, instruction: &str, page: &mut Observation) -> Result<()> {
    let item = object(json!({"description": {"type": "string"}, "action": one_action()}), &["description", "action"]);
    let (written, usage) = ask(session, model, instruction, page, (TO_SUGGEST, item)).await?;
    let read = |mut written: Value| {
        let action = Action::parse(written["action"].take()).ok()?;
        let r#ref = action.place().r#ref?;
        let description = written["description"].as_str().unwrap_or_default().into();
        page.elements.iter().any(|element| element.r#ref == r#ref).then_some(Suggestion { description, action })
    };
    (page.actions, page.usage) = (Some(written.into_iter().filter_map(read).collect()), Some(usage));
    Ok(())
}

/// For whoever has the turn in the session. The result is that of the last action, which is the first that failed.
pub async fn act_on(session: &LiveSession, model: &Model, instruction: &str) -> Result<ActionResult> {
    let observation = session.page.observer.observe(&ObserveOptions::default()).await?;
    let (written, usage) = ask(session, model, instruction, &observation, (TO_ACT, one_action())).await?;
    let unusable =
        |why: &str| Error::upstream(ErrorCode::InvalidReply, format!("the model chose no usable action: {why}"));
    let read = |written| {
        Written::on_page(written, &observation.url)
            .page_action()
            .cloned()
            .ok_or_else(|| unusable("it is not one on a page"))
    };
    let actions: Vec<Action> = written.into_iter().map(read).collect::<Result<_>>()?;
    let outcome =
        Outcome::of(Err(Error::conflict(ErrorCode::NotFound, "the model found no way to do that on this page")));
    let mut result =
        ActionResult { number: session.actions_so_far(), outcome, performed: None, usage: None, observation };
    let mut performed = Vec::new();
    for action in &actions {
        result = act_in_turn(session, action, true).await?;
        performed.push(ActionRecord::settled(action.into(), result.outcome.clone()));
        if !result.outcome.ok {
            break;
        }
    }
    Ok(ActionResult { performed: Some(performed), usage: Some(usage), ..result })
}

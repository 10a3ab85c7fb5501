//! Asking a planner for a plan before the first step.

use serde_json::json;

use super::prompt::task_text;
use super::runner::Runner;
use crate::error::Result;
use crate::json::convert;
use crate::model::Prompt;
use crate::text::clip;
use crate::types::Usage;

pub fn tidy_plan(plan: &[String]) -> Vec<String> {
    plan.iter().take(30).map(|item| clip(item, 400)).collect()
}

/// A reply that holds no plan costs the run nothing but its tokens.
pub async fn write_plan(runner: &Runner<'_>) -> Result<Option<(Vec<String>, Usage)>> {
    let Some(planner) = &runner.task.planner else { return Ok(None) };
    let span = runner.recorder.trace.child("planning", "CHAIN", "planner");
    let start = runner.task.url.as_ref().map(|url| format!("It starts at {url}")).unwrap_or_default();
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let instructions = runner.executor.page.redactor.text(runner.task.instructions.as_deref().unwrap_or_default());
    let prompt = Prompt {
        name: "plan",
        system: [include_str!("prompts/plan.txt"), &instructions].concat(),
        user: runner.executor.page.redactor.text(&(task_text(runner).await? + &start)).into_owned(),
        repeated: None,
        jpeg: None,
        schema: json!({"type": "object", "properties": {"plan": texts}, "required": ["plan"]}),
    };
    let reply = span.ask(planner, &prompt).await?;
    let plan = reply.object_with("plan").and_then(|mut object| convert::<Vec<String>>(object["plan"].take()));
    span.settle(plan.as_ref().err().map(|error| &*error.message));
    let plan = tidy_plan(&plan.unwrap_or_default());
    span.json("output", &plan);
    Ok(Some((plan, reply.usage)))
}

//! Asking the model for step after step, within the run's budgets.

use serde_json::Value;

use super::claim::Verdict;
use super::instructions::Instructions;
use super::plan::tidy_plan;
use super::progress::Progress;
use super::prompt::{step_text, task_text};
use super::recorder::{Turn, millis};
use super::reply::Decision;
use super::runner::Runner;
use super::task::Task;
use crate::clock;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Model, Prompt};
use crate::page::draw_refs;
use crate::text::clip;
use crate::types::{Source, StepPrompt, Usage, Written};

/// Unusable replies in a row, and claims sent back in all, before the run fails.
const MOST_REPAIRS: u32 = 2;
const LONGEST_NOTES: usize = 8000;

struct Answer {
    decision: Result<Decision>,
    /// The screenshot, if the model saw it.
    picture: Option<Vec<u8>>,
}

/// Lets the model work until it ends the run or a budget does. `Ok` is success.
pub async fn let_model_work(runner: &mut Runner<'_>) -> Result<()> {
    let (task, mut progress) = (runner.task, Progress::default());
    let (model, instructions) = (task.model()?, Instructions::new(task, runner.executor.keyring.persona.is_some()));
    let execution = runner.recorder.trace.child("execution", "CHAIN", "executor");
    execution.settle(None);
    progress.note(None, runner.executor.observation(), None);
    let (mut unusable, mut sent_back, mut last_call) = (0, 0, Usage::default());
    for steps_left in (1..=task.max_steps).rev() {
        let spent = runner.recorder.usage;
        check_budgets(task, spent, last_call, 1)?;
        runner.judge.has_time = steps_left > 1 && check_budgets(task, spent, last_call, 3).is_ok();
        let mut turn = runner.begin_step(Source::Model, &execution).await?;
        let (constant, step) = (task_text(runner).await?, step_text(runner, steps_left, progress.warning()));
        let mut prompt = instructions.prompt(constant, &step, steps_left);
        runner.executor.page.redactor.in_place(&mut prompt.system);
        let Answer { decision, picture } = ask(runner, model, prompt, &mut turn).await?;
        last_call = turn.step.usage;
        unusable = if decision.is_ok() { 0 } else { unusable + 1 };
        let verdict = match decision {
            Ok(decision) => follow(runner, decision, &mut turn).await?,
            Err(error) => {
                turn.step.error = Some(error.clone().into());
                runner.observe(&turn.span).await?;
                match error.code {
                    ErrorCode::ModelError | ErrorCode::ModelRefused => Some(Verdict::GaveUp(error)),
                    _ => (unusable > MOST_REPAIRS)
                        .then_some(Verdict::GaveUp(Error { code: ErrorCode::ModelError, ..error })),
                }
            }
        };
        runner.end_step(&mut turn).await?;
        match verdict {
            Some(Verdict::Accepted) => return Ok(()),
            Some(Verdict::Rejected(_)) if sent_back < MOST_REPAIRS && steps_left > 1 => sent_back += 1,
            Some(Verdict::Rejected(error) | Verdict::GaveUp(error)) => return Err(error),
            Some(Verdict::ObserveFirst(_) | Verdict::Doubted(_)) | None => {}
        }
        progress.note(Some(&turn.step), runner.executor.observation(), picture.as_deref());
        if progress.is_hopeless() {
            return Err(Error::conflict(
                ErrorCode::NoProgress,
                "step after step led to nothing new, even after the model was told so",
            ));
        }
    }
    Err(Error::conflict(ErrorCode::MaxSteps, format!("the task was not done within `max_steps` ({})", task.max_steps)))
}

/// Fails if so many more `steps`, each like the `last`, would pass a budget.
fn check_budgets(task: &Task, spent: Usage, last: Usage, steps: u64) -> Result<()> {
    let (tokens, cost) = (spent.total_tokens, spent.cost.unwrap_or_default());
    if let Some(budget) = task.max_tokens.filter(|budget| tokens + steps * last.input_tokens >= *budget) {
        let message = format!("{tokens} tokens are spent, and another step would pass `max_tokens` ({budget})");
        return Err(Error::conflict(ErrorCode::TokenBudget, message));
    }
    if let Some(budget) = task.max_cost.filter(|budget| cost + steps as f64 * last.cost.unwrap_or_default() > *budget) {
        let message = format!("{cost:.4} is spent, and another step would pass `max_cost` ({budget})");
        return Err(Error::conflict(ErrorCode::CostBudget, message));
    }
    Ok(())
}

fn needs_picture(runner: &Runner<'_>) -> bool {
    let (page, viewport) = (runner.executor.observation(), runner.executor.page.viewport());
    let drawn = page.elements.iter().any(|element| {
        let [_, y, width, height] = element.r#box;
        element.role == "canvas" && width.min(height) > 50 && y < viewport.height as i32 && y.saturating_add(height) > 0
    });
    let wordless = page.tree.nodes.is_empty() && page.url.starts_with("http");
    runner.task.vision.unwrap_or(runner.context.wants_picture || drawn || wordless)
}

async fn ask(runner: &mut Runner<'_>, model: &Model, mut prompt: Prompt, turn: &mut Turn) -> Result<Answer> {
    let (page, with_picture) = (runner.executor.page, needs_picture(runner) && model.may_see());
    if with_picture {
        turn.jpeg = page.screenshot(false).await.ok();
        if let Some(jpeg) = turn.jpeg.clone() {
            prompt.jpeg = draw_refs(jpeg, runner.executor.observation().elements.clone()).await.ok();
        }
    }
    let asking = async {
        let started = clock::now();
        (turn.span.ask(model, &prompt).await, millis(started))
    };
    let capture = async { if with_picture { None } else { page.screenshot(false).await.ok() } };
    let ((reply, model_ms), jpeg) = tokio::join!(asking, capture);
    let image = prompt.jpeg.is_some() && model.may_see();
    let picture = turn.jpeg.clone().filter(|_| image);
    turn.jpeg = turn.jpeg.take().or(jpeg);
    runner.context.wants_picture = false;
    runner.context.results.clear();

    let step = &mut turn.step;
    step.prompt = Some(StepPrompt { system: prompt.system, user: prompt.user, image });
    step.timings.model_ms = model_ms;
    let decision = reply.and_then(|mut reply| {
        page.redactor.in_place(&mut reply.text);
        (step.usage, step.reply) = (reply.usage, Some(reply.text.clone()));
        runner.recorder.usage += reply.usage;
        Decision::read(&reply)
    });
    Ok(Answer { decision, picture })
}

async fn follow(runner: &mut Runner<'_>, decision: Decision, turn: &mut Turn) -> Result<Option<Verdict>> {
    let Runner { context, recorder, executor, .. } = runner;
    let step = &mut turn.step;
    (step.reason, step.memory, step.plan) = (decision.reason, decision.memory, decision.plan.as_deref().map(tidy_plan));
    step.secrets = decision.secrets.unwrap_or_default();
    step.consequential = decision.consequential == Some(true);
    if let Some(memory) = step.memory.as_ref().filter(|memory| !memory.trim().is_empty()) {
        context.memory = clip(memory, LONGEST_NOTES);
    }
    if let Some(plan) = step.plan.clone().filter(|plan| !plan.is_empty() && *plan != context.plan) {
        context.plan = plan;
        recorder.journal.planned(&context.plan, recorder.usage).await?;
    }
    let command = |mut written: Value| {
        executor.ledger.fill_in_links(&mut written);
        Written::on_page(written, &executor.observation().url)
    };
    let commands = decision.actions.into_iter().map(command).collect();
    Box::pin(runner.perform(commands, turn)).await
}

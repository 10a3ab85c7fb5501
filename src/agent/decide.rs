//! Asking the model for a plan and for each step, within the run's budgets.

use std::time::Instant;

use serde_json::json;

use super::offer::Offer;
use super::record::StepPrompt;
use super::reply::{Decision, object_with};
use super::{Agent, Source, Turn, millis};
use crate::error::{Error, Result};
use crate::model::{Model, Prompt, Usage};
use crate::page::draw_refs;
use crate::text::clip;

/// Unusable replies in a row, and claims sent back in all, before the run fails.
const MOST_REPAIRS: u32 = 2;
const LONGEST_NOTES: usize = 8000;

fn tidy(plan: Vec<String>) -> Vec<String> {
    plan.iter().take(30).map(|item| clip(item, 400)).collect()
}

impl Agent<'_> {
    /// A reply that holds no plan costs the run nothing but its tokens.
    pub(super) async fn write_plan(&self) -> Result<Option<(Vec<String>, Usage)>> {
        let Some(planner) = &self.task.planner else { return Ok(None) };
        let span = self.trace.child("planning", "CHAIN", "planner");
        let start = self.task.url.as_ref().map(|url| format!("It starts at {url}")).unwrap_or_default();
        let prompt = Prompt {
            name: "plan",
            system: include_str!("prompts/plan.txt").into(),
            user: self.page.redactor.text(&(self.task_text().await? + &start)).into_owned(),
            jpeg: None,
            schema: json!({"type": "object", "properties": {"plan": {"type": "array", "items": {"type": "string"}}}, "required": ["plan"]}),
        };
        let reply = span.ask(planner, &prompt).await?;
        let plan = object_with(&reply, "plan").and_then(|mut object| crate::json::convert(object["plan"].take()));
        span.settle(plan.as_ref().err().map(|error| &*error.message));
        let plan = tidy(plan.unwrap_or_default());
        span.json("output", &plan);
        Ok(Some((plan, reply.usage)))
    }

    /// Lets the model work until it ends the run or a budget does. `Ok` is success.
    pub async fn work(&mut self) -> Result<()> {
        let task = self.task;
        let model = task.model.as_ref().map_err(Clone::clone)?;
        let offer = Offer::new(task, self.keyring.persona.is_some());
        let execution = self.trace.child("execution", "CHAIN", "executor");
        execution.settle(None);
        let (mut unusable, mut sent_back, mut last_prompt_tokens) = (0, 0, 0);
        for steps_left in (1..=task.max_steps).rev() {
            if let Some(budget) =
                task.max_tokens.filter(|budget| self.usage.total_tokens + last_prompt_tokens >= *budget)
            {
                let message = format!(
                    "{} tokens are spent, and another step would pass `max_tokens` ({budget})",
                    self.usage.total_tokens
                );
                return Err(Error::conflict("token_budget", message));
            }
            let mut turn = self.next_turn(Source::Model, &execution).await?;
            let (decided, picture) = self.decide(model, &offer, steps_left, &mut turn).await?;
            last_prompt_tokens = turn.step.usage.input_tokens;
            let ending = match decided {
                Ok(decision) => {
                    unusable = 0;
                    self.take_notes(&decision, &mut turn).await?;
                    self.perform(decision, &mut turn).await?
                }
                Err(error) => {
                    unusable += 1;
                    turn.step.error = Some(error.clone().into());
                    self.observe(&turn.span).await?;
                    (error.code == "model_error" || unusable > MOST_REPAIRS)
                        .then_some(Err(Error { code: "model_error", ..error }))
                }
            };
            self.complete(&mut turn).await?;
            match ending {
                Some(Err(error))
                    if matches!(error.code, "invalid_output" | "unverified_claim")
                        && sent_back < MOST_REPAIRS
                        && steps_left > 1 =>
                {
                    sent_back += 1;
                }
                Some(ending) => return ending,
                None => {}
            }
            self.progress.note(Some(&turn.step), &self.observation, picture.as_deref());
            if self.progress.is_hopeless() {
                return Err(Error::conflict(
                    "no_progress",
                    "step after step led to nothing new, even after the model was told so",
                ));
            }
        }
        Err(Error::conflict("max_steps", format!("the task was not done within `max_steps` ({})", task.max_steps)))
    }

    fn needs_picture(&self) -> bool {
        let (page, viewport) = (&self.observation, self.page.viewport());
        let drawn = page.elements.iter().any(|element| {
            let [_, y, width, height] = element.r#box;
            element.role == "canvas"
                && width.min(height) > 50
                && y < viewport.height as i32
                && y.saturating_add(height) > 0
        });
        let wordless = page.snapshot.trim().is_empty() && page.url.starts_with("http");
        self.task.vision.unwrap_or(self.wants_picture || drawn || wordless)
    }

    /// The model's decision or why there is none, and the screenshot if the model saw it.
    async fn decide(
        &mut self,
        model: &Model,
        offer: &Offer,
        steps_left: u32,
        turn: &mut Turn,
    ) -> Result<(Result<Decision>, Option<Vec<u8>>)> {
        let schema = if steps_left == 1 { &offer.last_schema } else { &offer.schema }.clone();
        let user = self.step_text(steps_left).await?;
        let mut prompt = Prompt { name: "step", system: offer.instructions.clone(), user, jpeg: None, schema };
        let with_picture = self.needs_picture() && model.may_see();
        if with_picture {
            turn.jpeg = self.page.screenshot(false).await.ok();
            let (jpeg, elements) = (turn.jpeg.clone(), self.observation.elements.clone());
            prompt.jpeg = tokio::task::spawn_blocking(move || draw_refs(&jpeg?, &elements).ok()).await?;
        }
        let ask = async {
            let started = Instant::now();
            (turn.span.ask(model, &prompt).await, millis(started))
        };
        let capture = async { if with_picture { None } else { self.page.screenshot(false).await.ok() } };
        let ((reply, model_ms), jpeg) = tokio::join!(ask, capture);
        let image = prompt.jpeg.is_some() && model.may_see();
        let picture = turn.jpeg.clone().filter(|_| image);
        turn.jpeg = turn.jpeg.take().or(jpeg);
        (self.wants_picture, self.findings) = Default::default();

        let step = &mut turn.step;
        (step.prompt, step.timings.model_ms) =
            (Some(StepPrompt { system: prompt.system, user: prompt.user, image }), model_ms);
        let decision = reply.and_then(|mut reply| {
            reply.text = self.page.redactor.text(&reply.text).into_owned();
            (step.usage, step.reply) = (reply.usage, Some(reply.text.clone()));
            self.usage += reply.usage;
            Decision::read(&reply)
        });
        Ok((decision, picture))
    }

    async fn take_notes(&mut self, decision: &Decision, turn: &mut Turn) -> Result<()> {
        let step = &mut turn.step;
        (step.reason, step.memory, step.plan) =
            (decision.reason.clone(), decision.memory.clone(), decision.plan.clone().map(tidy));
        if let Some(memory) = decision.memory.as_ref().filter(|memory| !memory.trim().is_empty()) {
            self.memory = clip(memory, LONGEST_NOTES);
        }
        if let Some(plan) = step.plan.clone().filter(|plan| !plan.is_empty() && *plan != self.plan) {
            self.plan = plan;
            self.journal.planned(&self.plan, self.usage).await?;
        }
        Ok(())
    }
}

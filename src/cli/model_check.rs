//! One small real call, as a run makes it, and what it shows of the model.

use serde_json::json;

use crate::agent::{Decision, first_prompt};
use crate::jobs::RunRequest;
use crate::json::convert;
use crate::model::{Models, Notice, Notices};

const COLOURS: [(&str, [u8; 3]); 4] =
    [("red", [220, 0, 0]), ("green", [0, 170, 0]), ("blue", [0, 0, 230]), ("yellow", [250, 230, 0])];
const TASK: &str = "Call the tool `report` with the colour of the screenshot, or with \"unseen\" if you got none.";

pub async fn check(models: &Models) -> anyhow::Result<String> {
    let names: Vec<_> = COLOURS.iter().map(|(name, _)| *name).chain(["unseen"]).collect();
    let colour = json!({"type": "object", "properties": {"colour": {"enum": names}}, "required": ["colour"]});
    let request: RunRequest = convert(json!({
        "task": TASK,
        "timeout_seconds": 60,
        "response_format": {"type": "array", "items": colour},
        "tools": [{"name": "report", "parameters": colour}],
    }))?;
    let (sender, mut notices) = tokio::sync::mpsc::unbounded_channel();
    let (task, (shown, pixel)) =
        (request.to_task(models, Notices(Some(sender)))?, COLOURS[rand::random_range(0..COLOURS.len())]);
    let (model, mut prompt) = (task.model()?, first_prompt(&task, format!("# Task\n{TASK}")));
    prompt.jpeg = Some(crate::picture::to_jpeg(&image::RgbImage::from_pixel(256, 256, image::Rgb(pixel)))?);
    let reply = model.complete(&prompt).await?;
    let decision =
        Decision::read(&reply).map_err(|why| anyhow::anyhow!("{} is of no use for runs: {why}", model.full_name()))?;

    let (omitted, reason) = std::iter::from_fn(|| notices.try_recv().ok())
        .filter_map(|notice| {
            if let Notice::Downgraded { without, reason, .. } = notice { Some((without, reason)) } else { None }
        })
        .last()
        .unwrap_or_default();
    let call = decision.actions.iter().find(|action| action["type"] == "call" && action["tool"] == "report");
    let (refused, usage) = (format!("refused; it {reason}"), reply.usage);
    let findings = [
        (
            "schema",
            match omitted.last() {
                Some(&"schema") => refused.clone(),
                Some(&"strict_schema") => format!("taken, but not strictly; it {reason}"),
                _ => "taken".into(),
            },
        ),
        (
            "images",
            match call {
                _ if omitted.contains(&"image") => refused,
                Some(call) if call["input"]["colour"] == shown => "seen".into(),
                _ => "taken, but it did not name the colour".into(),
            },
        ),
        ("tools", if call.is_some() { "called as asked" } else { "not called when asked" }.into()),
        ("cache", if model.controls_cache() { "told what to keep" } else { "left to the provider" }.into()),
        (
            "tokens",
            match usage.estimated {
                true => "not counted, so they are estimated".into(),
                false => format!(
                    "{} in, {} out, of which {} reasoning",
                    usage.input_tokens, usage.output_tokens, usage.reasoning_tokens
                ),
            },
        ),
        ("cost", usage.cost.map_or("unknown; set ERRAND_MODEL_PRICES".into(), |cost| format!("{cost:.5}"))),
    ];
    let lines = findings.map(|(name, finding)| format!("\n           {name}: {finding}"));
    Ok(format!("{} answers{}", model.full_name(), lines.concat()))
}

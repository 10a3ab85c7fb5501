//! `errand run`: start a run, show its steps, and print its result.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use eventsource_stream::Eventsource;
use futures::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};

use super::answers::Answers;
use super::output::{print, tell};
use super::settings::Remote;
use crate::agent::step_in_words;
use crate::api::{Client, result_of};

const MOST_RECONNECTS: u32 = 60;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to do, in words
    task: String,
    /// Where to start
    #[arg(long)]
    url: Option<String>,
    /// A file with the JSON Schema of the output
    #[arg(long)]
    schema: Option<PathBuf>,
    /// provider/name; by default the service's
    #[arg(long)]
    model: Option<String>,
    #[arg(long)]
    max_steps: Option<u32>,
    #[arg(long)]
    timeout_seconds: Option<u32>,
    /// The id of a session to work in
    #[arg(long)]
    session: Option<String>,
    /// The id of a vault
    #[arg(long)]
    vault: Option<String>,
    /// The id of a profile
    #[arg(long)]
    profile: Option<String>,
    /// Ask before acting
    #[arg(long, value_parser = ["consequential", "every_step"])]
    approval: Option<String>,
    /// Let no write leave the browser
    #[arg(long)]
    read_only: bool,
    /// A request that changes nothing, such as "POST /search*"; may be given again
    #[arg(long = "safe-request")]
    safe_requests: Vec<String>,
    #[command(flatten)]
    remote: Remote,
}

pub fn read_json(path: &std::path::Path) -> anyhow::Result<Value> {
    let read = || anyhow::Ok(crate::json::parse(&std::fs::read_to_string(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub async fn run(arguments: Arguments) -> anyhow::Result<bool> {
    let body = json!({
        "task": arguments.task, "url": arguments.url, "model": arguments.model, "max_steps": arguments.max_steps,
        "timeout_seconds": arguments.timeout_seconds, "session_id": arguments.session, "vault_id": arguments.vault,
        "profile": arguments.profile, "approval": arguments.approval, "read_only": arguments.read_only.then_some(true),
        "safe_requests": Some(arguments.safe_requests).filter(|lines| !lines.is_empty()),
        "response_format": arguments.schema.as_deref().map(read_json).transpose()?,
    });
    let client = arguments.remote.client()?;
    follow(&client, &client.post("/runs", &body).await?).await
}

/// Shows a run until it ends, and says whether it succeeded.
pub async fn follow(client: &Client, run: &Value) -> anyhow::Result<bool> {
    let path = format!("/runs/{}", run["id"].as_str().unwrap_or_default());
    tell(&format!("Watch: {}", run["viewer_url"].as_str().unwrap_or_default()));
    let ended = show_events(client, &path).await?;
    print(result_of(&ended));
    Ok(ended["status"] == "succeeded")
}

async fn show_events(client: &Client, path: &str) -> anyhow::Result<Value> {
    let mut answers = Answers::new(client, path);
    let show = |name: &str, data: Value| {
        match name {
            "run.waiting" => answers.ask(serde_json::from_value(data["waiting_for"].clone())?),
            "run.resumed" => answers.withdraw(),
            "plan.updated" => tell(&format!("Plan: {}", data["plan"])),
            "model.waiting" | "model.downgraded" | "model.fallback" => tell(&format!("{name}: {data}")),
            "step.completed" => tell(&step_in_words(&serde_json::from_value(data)?)),
            _ => {}
        }
        Ok(())
    };
    follow_events(client, path, show).await
}

/// Shows each event of a run or crawl once, through lost connections, and returns it as it ended. Ctrl-C cancels it.
pub async fn follow_events(
    client: &Client,
    path: &str,
    show: impl FnMut(&str, Value) -> anyhow::Result<()>,
) -> anyhow::Result<Value> {
    tokio::select! {
        ended = read_events(client, path, show) => ended,
        _ = tokio::signal::ctrl_c() => client.post(&format!("{path}/cancel"), &json!({})).await,
    }
}

async fn read_events(
    client: &Client,
    path: &str,
    mut show: impl FnMut(&str, Value) -> anyhow::Result<()>,
) -> anyhow::Result<Value> {
    let (mut last, mut failures) = (String::new(), 0);
    loop {
        match client.send(client.request(Method::GET, &format!("{path}/events")).header("last-event-id", &last)).await {
            Err(error) if failures >= MOST_RECONNECTS => return Err(error),
            Err(_) => failures += 1,
            Ok(response) => {
                let mut events = response.bytes_stream().eventsource();
                while let Some(Ok(event)) = events.next().await {
                    let data: Value = serde_json::from_str(&event.data)?;
                    (last, failures) = (event.id, 0);
                    if event.event.ends_with(".finished") {
                        return Ok(data);
                    }
                    show(&event.event, data)?;
                }
            }
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

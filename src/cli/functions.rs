//! `errand function`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use base64::prelude::*;
use reqwest::Method;
use serde_json::{Value, json};

use super::output::print;
use super::run::follow;
use crate::api::{Client, result_of};
use crate::error::Result;
use crate::ids::{FunctionId, RunId};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn a run that succeeded into a function
    Create {
        run: RunId,
        #[arg(long)]
        name: String,
        /// NAME=VALUE, with the value that the run used
        #[arg(long = "parameter", value_parser = pair)]
        parameters: Vec<(String, String)>,
    },
    List,
    /// Print a function with its program
    Show {
        id: FunctionId,
    },
    /// Call a function
    Run {
        id: FunctionId,
        /// NAME=VALUE
        #[arg(long = "input", value_parser = pair)]
        inputs: Vec<(String, String)>,
        /// NAME=PATH, for an input that is a file
        #[arg(long = "file", value_parser = pair)]
        files: Vec<(String, String)>,
        /// A file of CSV, JSON Lines or a JSON list, with one call's inputs in each row. One result is printed per line
        #[arg(long, conflicts_with_all = ["inputs", "files"])]
        each: Option<PathBuf>,
        /// With --each, prints one table of inputs, results and errors at the end
        #[arg(long, requires = "each")]
        csv: bool,
    },
    /// Print a Playwright script
    Export {
        id: FunctionId,
        #[arg(long, default_value = "python", value_parser = ["python", "typescript"])]
        language: String,
    },
    Delete {
        id: FunctionId,
    },
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.into())).ok_or("write NAME=VALUE")
}

pub async fn run(client: &Client, command: Command) -> anyhow::Result<bool> {
    match command {
        Command::Create { run, name, parameters } => {
            print(
                client
                    .post(
                        "/functions",
                        &json!({"run_id": run, "name": name, "parameters": Value::from_iter(parameters)}),
                    )
                    .await?,
            );
        }
        Command::List => {
            let mut cursor = Some(String::new());
            while let Some(after) = cursor {
                let page = client.get(&format!("/functions?cursor={after}")).await?;
                for function in page["items"].as_array().into_iter().flatten() {
                    let (id, inputs) =
                        (function["id"].as_str().unwrap_or_default(), &function["program"]["parameters"]);
                    print(format!("{id}  v{}  {}  {inputs}", function["version"], function["name"]));
                }
                cursor = page["next_cursor"].as_str().map(Into::into);
            }
        }
        Command::Show { id } => print(client.get(&format!("/functions/{id}")).await?),
        Command::Run { id, each: Some(file), csv, .. } => return run_each(client, &id, read(&file)?, csv).await,
        Command::Run { id, inputs, files, .. } => {
            let mut inputs: serde_json::Map<_, _> =
                inputs.into_iter().map(|(name, text)| (name, text.into())).collect();
            for (name, path) in files {
                inputs.insert(name, json!({"name": path, "base64": BASE64_STANDARD.encode(read(path.as_ref())?)}));
            }
            return follow(client, &client.post(&format!("/functions/{id}/runs"), &json!({"inputs": inputs})).await?)
                .await;
        }
        Command::Export { id, language } => {
            print(
                client
                    .send(client.request(Method::GET, &format!("/functions/{id}/export?language={language}")))
                    .await?
                    .text()
                    .await?,
            );
        }
        Command::Delete { id } => drop(client.send(client.request(Method::DELETE, &format!("/functions/{id}"))).await?),
    }
    Ok(true)
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("{} cannot be read", path.display()))
}

async fn run_each(client: &Client, id: &FunctionId, table: Vec<u8>, as_csv: bool) -> anyhow::Result<bool> {
    let sent = client.send(client.request(Method::POST, &format!("/functions/{id}/batch")).body(table)).await?;
    let (batch, mut all_succeeded): (Value, _) = (sent.json().await?, true);
    for mut run in batch["items"].as_array().cloned().unwrap_or_default() {
        while run["finished_at"].is_null() {
            if run["status"] == "waiting" {
                tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            }
            run = client.get(&format!("/runs/{}?wait=60", run["id"].as_str().unwrap_or_default())).await?;
        }
        all_succeeded &= run["status"] == "succeeded";
        if !as_csv {
            print(result_of(&run).to_string());
        }
    }
    if let Some(batch) = batch["items"][0]["function"]["batch_id"].as_str().filter(|_| as_csv) {
        let table = client.request(Method::GET, &format!("/functions/{id}/batches/{batch}?format=csv"));
        print(client.send(table).await?.text().await?.trim_end());
    }
    Ok(all_succeeded)
}

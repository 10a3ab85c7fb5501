//! `errand function`.

use std::path::PathBuf;

use anyhow::Context;
use reqwest::Method;
use serde_json::{Value, json};

use super::output::print;
use super::run::{follow, read_json};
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
        /// A JSON file with a list of inputs. One result is printed per line, in its order
        #[arg(long, conflicts_with = "inputs")]
        each: Option<PathBuf>,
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
        Command::Run { id, each: Some(file), .. } => return run_each(client, &id, &read_json(&file)?).await,
        Command::Run { id, inputs, .. } => {
            return follow(
                client,
                &client.post(&format!("/functions/{id}/runs"), &json!({"inputs": Value::from_iter(inputs)})).await?,
            )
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

async fn run_each(client: &Client, id: &FunctionId, inputs: &Value) -> anyhow::Result<bool> {
    let calls: Value = inputs
        .as_array()
        .context("the file must hold a list of inputs")?
        .iter()
        .map(|inputs| json!({"inputs": inputs}))
        .collect();
    let (batch, mut all_succeeded) =
        (client.post(&format!("/functions/{id}/batch"), &json!({"calls": calls})).await?, true);
    for mut run in batch["items"].as_array().cloned().unwrap_or_default() {
        while run["finished_at"].is_null() {
            if run["status"] == "waiting" {
                tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            }
            run = client.get(&format!("/runs/{}?wait=60", run["id"].as_str().unwrap_or_default())).await?;
        }
        all_succeeded &= run["status"] == "succeeded";
        print(result_of(&run).to_string());
    }
    Ok(all_succeeded)
}

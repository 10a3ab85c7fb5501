//! `errand browser`: a named session, driven one command at a time.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::{Args, FromArgMatches, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::action_commands::ActionCommand;
use super::output::{print, printable};
use super::settings::Remote;
use crate::agent::by_hand_in_words;
use crate::api::Client;
use crate::types::{Action, Outcome};

const IDLE_SECONDS: u32 = 1800;
const LONGEST_SECONDS: u32 = 8 * 3600;

#[derive(Args)]
struct Shared {
    /// A name of your choice, for having several browsers at once
    #[arg(long, short, env = "ERRAND_SESSION", default_value = "default", global = true)]
    session: String,
    /// Print the service's answer as it is
    #[arg(long, global = true)]
    json: bool,
    /// Do not print the page after an action
    #[arg(long, short, global = true)]
    quiet: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Own {
    /// Opens the session unless it is open, and goes to a URL
    Open {
        url: Option<String>,
        /// A new session's options as JSON, such as '{"profile": "pro_…", "read_only": true}'
        #[arg(long)]
        options: Option<String>,
    },
    /// Prints the page, with a ref for each control
    Snapshot {
        /// The whole page, and not only what is near the viewport
        #[arg(long)]
        all: bool,
        /// Goes on where the last snapshot stopped
        #[arg(long)]
        cursor: Option<String>,
        /// Where to stop. Default 16,000
        #[arg(long)]
        max_chars: Option<usize>,
    },
    /// Saves a JPEG of the page
    Screenshot {
        file: PathBuf,
        #[arg(long)]
        full_page: bool,
    },
    /// Saves a file that the session has downloaded
    Save { file_id: String, file: PathBuf },
    /// Prints the link at which a person can watch and take over
    Viewer,
    /// Closes the session
    Close,
}

struct Browser {
    client: Client,
    shared: Shared,
    /// Holds the session's id between commands.
    note: PathBuf,
}

impl Browser {
    fn new(shared: Shared) -> anyhow::Result<Self> {
        let (client, folders) = (shared.remote.client()?, directories::ProjectDirs::from("", "", "errand"));
        let name = hex::encode(Sha256::digest(format!("{}\n{}", client.identity(), shared.session)));
        Ok(Self {
            note: folders.context("there is no home folder")?.cache_dir().join("sessions").join(name),
            client,
            shared,
        })
    }

    fn path(&self) -> anyhow::Result<String> {
        let (name, id) = (&self.shared.session, std::fs::read_to_string(&self.note));
        Ok(format!(
            "/sessions/{}",
            id.ok().with_context(|| format!("the session {name:?} is not open; run `errand browser open URL`"))?
        ))
    }

    async fn open(&self, options: Option<String>) -> anyhow::Result<()> {
        if let Ok(path) = self.path()
            && self.client.get(&path).await.is_ok_and(|session| session["status"] == "active")
        {
            ensure!(options.is_none(), "this session is open, so it cannot take --options; close it first");
            return Ok(());
        }
        let mut body = serde_json::Map::from_iter([
            ("idle_timeout_seconds".into(), IDLE_SECONDS.into()),
            ("max_duration_seconds".into(), LONGEST_SECONDS.into()),
        ]);
        body.extend(
            crate::json::parse::<serde_json::Map<_, _>>(options.as_deref().unwrap_or("{}")).context("--options")?,
        );
        std::fs::create_dir_all(self.note.parent().unwrap_or(&self.note))?;
        let session = self.client.post("/sessions", &body.into()).await?;
        Ok(std::fs::write(&self.note, session["id"].as_str().unwrap_or_default())?)
    }

    fn show_page(page: &Value) {
        let text = |value: &Value| printable(value.as_str().unwrap_or_default());
        let tabs = page["tabs"].as_array().filter(|tabs| tabs.len() > 1).into_iter().flatten();
        let tabs = tabs.map(|tab| {
            format!(
                "Tab {}{}: {}\n",
                text(&tab["id"]),
                if tab["active"] == true { " (this one)" } else { "" },
                text(&tab["url"])
            )
        });
        let more = page["next_cursor"].as_str().map(|cursor| format!("\nFor more: snapshot --cursor {cursor}"));
        let [url, title, snapshot] = ["url", "title", "snapshot"].map(|field| text(&page[field]));
        print(format!(
            "URL: {url}\nTitle: {title}\n{}\n{snapshot}{}",
            tabs.collect::<String>(),
            more.unwrap_or_default()
        ));
    }

    /// The `file_ids` of an upload may be paths on this machine.
    async fn send_files(&self, action: &mut Value) -> anyhow::Result<()> {
        for given in action.get_mut("file_ids").and_then(Value::as_array_mut).into_iter().flatten() {
            let path = given.as_str().unwrap_or_default();
            if path.parse::<crate::ids::FileId>().is_err() {
                let form = reqwest::multipart::Form::new()
                    .file("file", path)
                    .await
                    .with_context(|| format!("cannot read {path}"))?;
                let request = self.client.request(Method::POST, &format!("{}/files", self.path()?)).multipart(form);
                *given = self.client.send(request).await?.json::<Value>().await?["id"].take();
            }
        }
        Ok(())
    }

    async fn act(&self, mut action: Value) -> anyhow::Result<bool> {
        self.send_files(&mut action).await?;
        let result = self.client.post(&format!("{}/actions", self.path()?), &action).await?;
        if self.shared.json {
            print(&result);
            return Ok(result["ok"] == true);
        }
        let (action, outcome) = (Action::parse(action)?, serde::Deserialize::deserialize(&result)?);
        let has_value =
            matches!(action, Action::Read {} | Action::Evaluate { .. } | Action::Code { .. } | Action::Find { .. });
        print(printable(&by_hand_in_words(&action, Outcome { value: None, ..outcome })));
        for file in result["effects"]["downloads"].as_array().into_iter().flatten() {
            print(printable(&format!("The id of {} is {}", file["name"], file["id"].as_str().unwrap_or_default())));
        }
        match &result["value"] {
            Value::String(text) if has_value => print(printable(text)),
            value if has_value && result["ok"] == true => print(value),
            _ if self.shared.quiet => {}
            _ => Self::show_page(&result["observation"]),
        }
        Ok(result["ok"] == true)
    }

    async fn save(&self, path: &str, file: PathBuf) -> anyhow::Result<()> {
        let mut answer = self.client.send(self.client.request(Method::GET, &(self.path()? + path))).await?;
        let mut target = std::fs::File::create(&file).with_context(|| format!("cannot write {}", file.display()))?;
        while let Some(piece) = answer.chunk().await? {
            std::io::Write::write_all(&mut target, &piece)?;
        }
        Ok(())
    }

    async fn own(&self, command: Own) -> anyhow::Result<bool> {
        match command {
            Own::Open { url, options } => {
                url.as_deref().map(crate::types::web_url).transpose()?;
                self.open(options).await?;
                if let Some(url) = url {
                    return self.act(json!({"type": "goto", "url": url})).await;
                }
            }
            Own::Snapshot { all, cursor, max_chars } => {
                let options = json!({"scope": all.then_some("page"), "cursor": cursor, "max_chars": max_chars});
                let page = self.client.post(&format!("{}/observe", self.path()?), &options).await?;
                if self.shared.json { print(page) } else { Self::show_page(&page) }
            }
            Own::Screenshot { file, full_page } => {
                self.save(&format!("/screenshot?full_page={full_page}"), file).await?
            }
            Own::Save { file_id, file } => {
                let id: crate::ids::FileId = file_id.parse().map_err(anyhow::Error::msg)?;
                self.save(&format!("/files/{id}"), file).await?;
            }
            Own::Viewer => print(self.client.get(&self.path()?).await?["viewer_url"].as_str().unwrap_or_default()),
            Own::Close => {
                self.client.send(self.client.request(Method::DELETE, &self.path()?)).await?;
                std::fs::remove_file(&self.note)?;
            }
        }
        Ok(true)
    }
}

/// `arguments` are those after `browser`.
pub async fn run(arguments: Vec<String>) -> anyhow::Result<bool> {
    let actions = ActionCommand::all();
    let command = Own::augment_subcommands(Shared::augment_args(clap::Command::new("errand browser")));
    let command = command.subcommands(actions.iter().map(ActionCommand::command)).no_binary_name(true);
    let about = "Drive a browser of the service. Exits with 1 if an action did not happen";
    let given = command.about(about).subcommand_required(true).arg_required_else_help(true).get_matches_from(arguments);
    let browser = Browser::new(Shared::from_arg_matches(&given)?)?;
    match given.subcommand().and_then(|(name, own)| Some((actions.iter().find(|action| action.name() == name)?, own))) {
        Some((action, own)) => browser.act(action.action(own)?).await,
        None => browser.own(Own::from_arg_matches(&given)?).await,
    }
}

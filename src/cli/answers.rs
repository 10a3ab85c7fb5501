//! Answering a waiting run from the terminal. The answer may come from the viewer instead, so nothing here blocks.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::output::tell;
use crate::api::Client;
use crate::types::{RequestField, Waiting};

pub struct Answers {
    /// Where answers go, until the reader starts.
    unread: Option<(Client, String)>,
    open: Arc<Mutex<Option<Waiting>>>,
}

/// Quoted, so that no page can write to the terminal.
fn field_in_words(RequestField { name, value, changed, was }: &RequestField) -> String {
    let was = was.as_ref().map(|was| format!(" (was {was:?})")).unwrap_or_default();
    let value = value.as_ref().map_or("left out".into(), |value| format!("{value:?}"));
    format!("\n {} {name:?}: {value}{was}", if *changed { '*' } else { ' ' })
}

impl Answers {
    pub fn new(client: &Client, run_path: &str) -> Self {
        Self { unread: Some((client.clone(), format!("{run_path}/resume"))), open: Arc::default() }
    }

    pub fn ask(&mut self, waiting: Waiting) {
        let question = match &waiting {
            Waiting::Question { question, .. } => format!("The agent asks: {question}"),
            Waiting::Approval { cause, request: Some(request), .. } => {
                let fields: String = request.fields.iter().map(field_in_words).collect();
                let rest = if request.complete { "" } else { "\n  It holds more, which cannot be shown." };
                format!("Approve? (y/n, or a for every {}) {cause}{fields}{rest}", request.endpoint)
            }
            Waiting::Approval { cause, actions, targets, .. } => {
                let targets: Vec<String> = targets.iter().map(|target| target.label()).collect();
                format!("Approve? (y/n) {cause}\n  {}\n  {}", json!(actions), targets.join(", "))
            }
            Waiting::Tool { name, input, .. } => format!("The agent calls {name} with {input}. What does that give?"),
            Waiting::Paused { .. } => "Paused. Press Enter to resume.".into(),
        };
        *self.open.lock().unwrap() = Some(waiting);
        tell(&question);
        if !std::io::stdin().is_terminal() {
            tell("Answer in the viewer.");
        } else if let Some((client, path)) = self.unread.take() {
            let (open, runtime) = (self.open.clone(), tokio::runtime::Handle::current());
            std::thread::spawn(move || {
                for line in std::io::stdin().lines().map_while(Result::ok) {
                    let Some(waiting) = open.lock().unwrap().take() else { continue };
                    let typed = line.trim().to_lowercase();
                    let mut answer = match waiting {
                        Waiting::Approval { request: Some(_), .. } if typed == "a" => {
                            json!({"approve": true, "remember": true})
                        }
                        Waiting::Approval { .. } => json!({"approve": matches!(&*typed, "y" | "yes")}),
                        Waiting::Tool { .. } => json!({"result": line}),
                        _ => json!({"message": Some(line).filter(|line| !line.is_empty())}),
                    };
                    answer["waiting_id"] = json!(waiting.id());
                    let _ = runtime.block_on(client.post(&path, &answer)).inspect_err(|error| tell(&error.to_string()));
                }
            });
        }
    }

    /// The run went on, so a line typed now answers nothing.
    pub fn withdraw(&self) {
        self.open.lock().unwrap().take();
    }
}

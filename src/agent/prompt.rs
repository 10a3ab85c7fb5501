//! The text of a step's prompt. What never changes in a run comes first, and the page last.

use std::fmt::Write;

use super::runner::Runner;
use crate::error::Result;
use crate::model::untrusted;
use crate::text::clip;
use crate::types::inert;

fn section(prompt: &mut String, title: &str, body: &str) {
    if !body.is_empty() {
        let _ = write!(prompt, "# {title}\n{body}\n\n");
    }
}

pub async fn task_text(Runner { task, context, executor, .. }: &Runner<'_>) -> Result<String> {
    let mut prompt = String::new();
    section(&mut prompt, "Earlier in this browser", &task.earlier.join("\n"));
    section(&mut prompt, &format!("Task (today is {})", context.started_at.format("%Y-%m-%d")), &task.words);
    if let Some(schema) = &task.output {
        section(&mut prompt, "done needs output in this schema", &schema.original.to_string());
    }
    let mut secrets = executor.keyring.contents().await?;
    if let Some(persona) = &executor.keyring.persona {
        let details = [
            Some(format!("{} {}", persona.first_name, persona.last_name)),
            persona.email.clone(),
            persona.phone.clone(),
        ];
        section(&mut prompt, "You are", &details.into_iter().flatten().collect::<Vec<_>>().join(", "));
        secrets.push("{{vault.new_password}} makes and saves a password for a new account on any site".into());
    }
    section(&mut prompt, "Secrets: fill these placeholders as written; you never see the values", &secrets.join("\n"));
    Ok(executor.page.redactor.text(&prompt).into_owned())
}

/// What follows `task_text`.
pub fn step_text(runner: &Runner<'_>, steps_left: u32, warning: Option<String>) -> String {
    let Runner { context, executor, judge, .. } = runner;
    let (mut prompt, page, rows) = (String::new(), executor.observation(), judge.rows.count());
    let files: Vec<String> =
        context.files.iter().rev().take(20).map(|file| format!("{} {:?}", file.id, file.name)).collect();
    section(&mut prompt, "Files", &files.join("\n"));
    section(&mut prompt, "You are taking over", &context.handover);
    section(&mut prompt, "The user has since said", &context.messages.join("\n"));
    section(&mut prompt, "Plan", &context.plan.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
    section(&mut prompt, "Notes", &context.memory);
    section(&mut prompt, "History", &context.history.text());
    for result in &context.results {
        section(&mut prompt, "Result of the last step (shown once)", &untrusted(result));
    }
    if !context.changes.is_empty() {
        section(&mut prompt, "The last step changed", &untrusted(&context.changes));
    }
    let mut now = vec![match steps_left {
        1 => "This is your last step: send done, with success=false unless the whole task is.".to_owned(),
        _ => format!("{steps_left} steps are left."),
    }];
    now.extend((rows > 0).then(|| format!("{rows} rows are collected; do not repeat them.")));
    now.extend(warning);
    section(&mut prompt, "Now", &now.join(" "));
    let mut head = format!("URL: {}\nTitle: {}\n", clip(&page.url, 500), inert(&page.title));
    for tab in page.tabs.iter().filter(|_| page.tabs.len() > 1) {
        let _ =
            writeln!(head, "Tab {}{}: {}", tab.id, if tab.active { " (this one)" } else { "" }, clip(&tab.url, 100));
    }
    let _ = write!(prompt, "# Page (untrusted)\n{}", untrusted(&format!("{head}\n{}", page.snapshot)));
    executor.page.redactor.text(&prompt).into_owned()
}

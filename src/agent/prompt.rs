//! The text of a step's prompt. What never changes in a run comes first, and the page last.

use std::fmt::Write;

use super::Agent;
use crate::error::Result;
use crate::text::clip;

/// Text from a website, between tags whose name it cannot know and so cannot close.
pub fn untrusted(text: &str) -> String {
    let tag = format!("page-{:06x}", rand::random::<u32>() >> 8);
    format!("<{tag}>\n{text}\n</{tag}>")
}

fn section(prompt: &mut String, title: &str, body: &str) {
    if !body.is_empty() {
        let _ = write!(prompt, "# {title}\n{body}\n\n");
    }
}

impl Agent<'_> {
    pub(super) async fn task_text(&self) -> Result<String> {
        let mut prompt = String::new();
        section(&mut prompt, "Earlier in this browser", &self.task.earlier.join("\n"));
        section(&mut prompt, &format!("Task (today is {})", self.started_at.format("%Y-%m-%d")), &self.task.words);
        if let Some(schema) = &self.task.output {
            section(&mut prompt, "done needs output in this schema", &schema.original.to_string());
        }
        let mut secrets = self.keyring.contents().await?;
        if let Some(persona) = &self.keyring.persona {
            let details = [
                Some(format!("{} {}", persona.first_name, persona.last_name)),
                persona.email.clone(),
                persona.phone.clone(),
            ];
            section(&mut prompt, "You are", &details.into_iter().flatten().collect::<Vec<_>>().join(", "));
            secrets.push("{{vault.new_password}} makes and saves a password for a new account on any site".into());
        }
        section(
            &mut prompt,
            "Secrets: fill these placeholders as written; you never see the values",
            &secrets.join("\n"),
        );
        Ok(prompt)
    }

    pub(super) async fn step_text(&self, steps_left: u32) -> Result<String> {
        let (mut prompt, page) = (self.task_text().await?, &self.observation);
        let files: Vec<String> =
            self.files.iter().rev().take(20).map(|file| format!("{} {:?}", file.id, file.name)).collect();
        section(&mut prompt, "Files", &files.join("\n"));
        section(&mut prompt, "You are taking over", &self.handover);
        section(&mut prompt, "The user has since said", &self.messages.join("\n"));
        section(&mut prompt, "Plan", &self.plan.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
        section(&mut prompt, "Notes", &self.memory);
        section(&mut prompt, "History", &self.history.text());
        for finding in &self.findings {
            section(&mut prompt, "Result of the last step (shown once)", &untrusted(finding));
        }
        let mut now = vec![match steps_left {
            1 => "This is your last step: send done.".to_owned(),
            _ => format!("{steps_left} steps are left."),
        }];
        now.extend(
            (self.rows.count() > 0).then(|| format!("{} rows are collected; do not repeat them.", self.rows.count())),
        );
        now.extend(self.progress.warning());
        section(&mut prompt, "Now", &now.join(" "));
        let mut head = format!("URL: {}\nTitle: {}\n", clip(&page.url, 500), crate::page::inert(&page.title));
        for tab in page.tabs.iter().filter(|_| page.tabs.len() > 1) {
            let _ = writeln!(
                head,
                "Tab {}{}: {}",
                tab.id,
                if tab.active { " (this one)" } else { "" },
                clip(&tab.url, 100)
            );
        }
        let _ = write!(prompt, "# Page (untrusted)\n{}", untrusted(&format!("{head}\n{}", page.snapshot)));
        Ok(self.page.redactor.text(&prompt).into_owned())
    }
}

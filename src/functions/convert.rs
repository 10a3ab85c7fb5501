//! From an action of a run that succeeded to a step that does the same for other inputs.

use serde_json::Value;

use super::checkpoint::{Checkpoint, alerts, headings, path_of, plain_lines, shape, statement};
use super::moves::Move;
use super::parameters::Parameters;
use super::program::ProgramStep;
use crate::agent::{Conclusion, StepObservation, canonical};
use crate::error::{Error, Result};
use crate::page::{Action, Description, Element, Setting};

/// The least that tells the element from others, and whatever ties it to an input or to a record.
pub fn describe(element: &Element, setting: &Setting, snapshot: &str, parameters: &Parameters) -> Description {
    let name = parameters.on_page(&element.name);
    let has_twins = snapshot.matches(element.label().split("[ref=").next().unwrap_or_default()).count() > 1;
    let texts = setting.row.iter().filter(|text| !text.contains('⏱')).map(|text| (parameters.on_page(text), text));
    let by_input = texts.clone().filter(|(template, text)| template != *text).min_by_key(|(_, text)| text.len());
    // A link is what its name says. A button or a box acts on its row, so the row must be the same one.
    let needs_row = has_twins || name == element.name && element.role != "link";
    let row = by_input
        .filter(|_| has_twins || name == element.name)
        .or(texts.into_iter().next().filter(|_| needs_row))
        .map(|(template, _)| template);
    Description {
        role: element.role.clone(),
        hint: element.hint.clone(),
        frame: setting.frame.clone(),
        section: setting
            .section
            .as_ref()
            .filter(|_| has_twins && row.is_none())
            .map(|section| parameters.on_page(section)),
        name,
        row,
    }
}

pub struct Converter<'a> {
    pub parameters: Parameters<'a>,
    pub conclusion: &'a Conclusion,
    /// The strings of the output, in canonical form.
    pub data: Vec<String>,
    /// The last page that was seen before any input was given.
    pub neutral_page: &'a str,
}

impl<'a> Converter<'a> {
    /// The text as a template, unless it would differ for other inputs or records.
    fn lasting(&self, text: &str) -> Option<String> {
        let template = self.parameters.in_any_case(text);
        let own_words = super::program::PARAMETER.replace_all(&template, " ");
        let is_data = self.data.iter().any(|value| canonical(&own_words).contains(value));
        (!is_data && !self.parameters.colours(&own_words) && text.len() < 300 && !text.contains("{{vault."))
            .then_some(template)
    }

    /// The line that came since `deed` and that best confirms it.
    fn confirmation(&self, deed: &Move, after: &StepObservation) -> Option<String> {
        let (old_lines, lines) = (plain_lines(&deed.before.observation.snapshot), plain_lines(&after.snapshot));
        let is_new = |line: &&String| !old_lines.iter().any(|old| statement(old) == statement(line));
        let mut news: Vec<&String> =
            lines.iter().filter(is_new).filter(|line| line.contains(char::is_alphabetic)).collect();
        let quotes = &self.conclusion.evidence;
        news.sort_by_key(|line| !quotes.iter().any(|evidence| shape(line).contains(&shape(&evidence.quote))));
        let confirms = matches!(deed.kind(), "click" | "press" | "dialog" | "wait" | "fill")
            || !deed.record.outcome.effects.sent_requests.is_empty();
        news.iter().filter(|_| confirms).find_map(|text| self.lasting(text.trim_start_matches(['#', ' '])))
    }

    fn checkpoint(&self, made: &Move, target: Option<&Description>, deed: Option<&Move>) -> Option<Checkpoint> {
        let (before, after) = (&made.before.observation, made.after?);
        let led_by_input = target.is_some_and(|target| target.to_string().contains("{{"));
        let known = path_of(&before.url);
        let segment = |segment: &str| {
            let is_new = !known.split('/').any(|earlier| earlier == segment);
            let decoded = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
            if segment.contains(|c: char| c.is_ascii_digit())
                || self.parameters.colours(&decoded)
                || is_new && led_by_input
            {
                "*".into()
            } else {
                segment.to_owned()
            }
        };
        let path = path_of(&after.url).split('/').map(segment).collect::<Vec<_>>().join("/");
        let (earlier, now) = (headings(&before.snapshot), headings(&after.snapshot));
        let heading = now.iter().find(|heading| !earlier.contains(heading)).and_then(|heading| self.lasting(heading));
        let text = deed.and_then(|deed| self.confirmation(deed, after));
        let alert = alerts(&made.record.outcome.effects).filter(|_| deed.is_some()).find_map(|said| self.lasting(said));
        Some(Checkpoint { path: Some(path), heading, text, alert })
    }

    /// With no output, the words that confirm the last `deed` are all that shows it was done. The last step checks them.
    pub fn step(&mut self, made: &Move<'a>, deed: Option<&Move>) -> Result<ProgramStep> {
        let (outcome, snapshot) = (&made.record.outcome, &made.before.observation.snapshot);
        if !self.parameters.any_given() {
            self.neutral_page = snapshot;
        }
        let is_offered = |page: &str, url: &str| page.contains(&format!("url={}", path_of(url))) || page.contains(url);
        let mut action = Action::parse(made.record.action.clone())?.to_json();
        let setting = outcome.setting.clone().unwrap_or_default();
        let target = outcome.target.as_ref().map(|element| describe(element, &setting, snapshot, &self.parameters));
        let to = outcome.destination.as_ref().map(|element| {
            describe(element, &Setting { frame: setting.frame, ..Setting::default() }, "", &self.parameters)
        });
        let fields = action.as_object_mut().ok_or_else(|| Error::internal("an action is not an object"))?;
        fields.retain(|key, _| !(target.is_some() && matches!(&**key, "ref" | "selector") || key == "to"));
        for (key, field) in fields {
            let texts = match field {
                Value::Array(items) => items.iter_mut().collect(),
                one => vec![one],
            };
            for text in texts {
                *text = match (&**key, text.as_str()) {
                    ("url", Some(url)) => {
                        let is_new_link = is_offered(snapshot, url) && !is_offered(self.neutral_page, url);
                        self.parameters.in_later_url(url, is_new_link)?.into()
                    }
                    ("value" | "text" | "gone", Some(words)) => self.parameters.give(words).into(),
                    _ => continue,
                };
            }
        }
        Ok(ProgramStep {
            checkpoint: self.checkpoint(made, target.as_ref(), deed),
            consequential: made.may_be_what_was_flagged(),
            action: Some(action),
            target,
            to,
            ..ProgramStep::default()
        })
    }
}

//! From the steps of a run that succeeded to a program that does the same for other inputs.

use serde_json::Value;

use super::cannot;
use super::checkpoint::{Checkpoint, alerts, headings, path_of, plain_lines, shape, statement};
use super::parameters::Parameters;
use super::program::ProgramStep;
use crate::agent::{ActionRecord, Conclusion, Step, StepObservation, canonical};
use crate::error::{Error, Result};
use crate::page::{Action, Description, Element, Setting};

/// One action that worked, between the pages seen before and after its step.
pub struct Move<'a> {
    pub record: &'a ActionRecord,
    pub before: &'a Step,
    /// Only for the last action of a step.
    pub after: Option<&'a StepObservation>,
}

impl Move<'_> {
    pub fn kind(&self) -> &str {
        self.record.action["type"].as_str().unwrap_or_default()
    }

    pub fn touches_page(&self) -> bool {
        !matches!(self.kind(), "collect" | "done" | "extract")
    }

    /// Whether it does nothing but let the page show what earlier actions did.
    pub fn is_passive(&self) -> bool {
        matches!(self.kind(), "wait" | "scroll" | "hover")
    }

    /// Whether it only sets a field, as the actions before a press do.
    fn is_entry(&self) -> bool {
        matches!(self.kind(), "fill" | "select" | "check" | "wait" | "scroll")
    }

    /// The model flags a whole step, in which most actions only prepare for one.
    fn may_be_what_was_flagged(&self) -> bool {
        let sends = self.record.action["submit"] == true || !self.record.outcome.effects.sent_requests.is_empty();
        self.before.consequential && !self.is_passive() && (!self.is_entry() || sends || self.after.is_some())
    }

    fn aims_like(&self, other: &Self) -> bool {
        let aim = |own: &Self| {
            let outcome = &own.record.outcome;
            let row = outcome.setting.as_ref().map(|setting| setting.row.first().cloned());
            (
                own.kind().to_owned(),
                outcome.target.as_ref().map(|target| target.name.clone()),
                row,
                path_of(&own.before.observation.url),
            )
        };
        aim(self) == aim(other)
    }

    /// Whether the site turned this down, or ignored it.
    fn came_to_nothing(&self) -> bool {
        let effects = &self.record.outcome.effects;
        let complaints = |page: &StepObservation| crate::page::complaints(&page.snapshot);
        effects.failed_requests.iter().any(|request| request.method != "GET" && request.status.is_some())
            || !effects.changed
                && effects.dialogs.is_empty()
                && effects.downloads.is_empty()
                && effects.sent_requests.is_empty()
            || self.after.is_some_and(|after| complaints(after) > complaints(&self.before.observation))
    }
}

/// The actions to repeat: those that worked, less any attempt that came to nothing and was made again.
pub fn moves_of(steps: &[Step]) -> Result<Vec<Move<'_>>> {
    let mut moves = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let first = moves.len();
        for record in step.actions.iter().filter(|record| record.outcome.ok) {
            let action = &record.action;
            match action["type"].as_str().unwrap_or_default() {
                "ask" | "inbox" => return Err(cannot("it depended on a person's answer or on a message")),
                "upload" => return Err(cannot("it uploaded a file, which belongs to its session")),
                _ if action.get("x").or(action["to"].get("x")).is_some() => {
                    return Err(cannot("it aimed at a point, which cannot be checked"));
                }
                "find" | "read" | "look" => {}
                "scroll"
                    if action.get("direction").or(action.get("amount")).is_none()
                        && record.outcome.target.is_some() => {}
                _ => moves.push(Move { record, before: step, after: None }),
            }
        }
        let last = moves[first..].iter_mut().rfind(|made| made.touches_page());
        let after = steps.get(index + 1).map(|next| &next.observation).or(step.final_observation.as_ref());
        last.into_iter().for_each(|made| made.after = after);
    }
    let is_false_start = |index: usize| {
        let (made, next) = (&moves[index], moves[index + 1..].iter().find(|made| !made.is_entry()));
        matches!(made.kind(), "click" | "press")
            && made.came_to_nothing()
            && next.is_some_and(|next| next.aims_like(made))
    };
    let dropped: Vec<bool> = (0..moves.len()).map(is_false_start).collect();
    Ok(moves.into_iter().zip(dropped).filter(|(_, dropped)| !dropped).map(|(made, _)| made).collect())
}

pub fn typed_texts<'a>(moves: &[Move<'a>]) -> Vec<&'a str> {
    let texts = |value: &'a Value| value.as_array().map_or(vec![value], |all| all.iter().collect());
    moves.iter().flat_map(|made| texts(&made.record.action["value"])).filter_map(Value::as_str).collect()
}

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

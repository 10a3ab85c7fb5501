//! Placing a program's reads: which rules run on which page, or else which pages the model extracts from.

use serde_json::Value;

use super::actions::Performed;
use super::picks::pick_of;
use super::refusal::needs_logic;
use super::rules::{OutputRules, learned_rules};
use super::steps::Converter;
use crate::error::Result;
use crate::functions::program::{Extraction, Inputs, ProgramStep};
use crate::json::pointer_step;
use crate::numbers::readings;
use crate::types::{Command, Done, Element, ElementState, Learned, Locator, Rule, Selection, Snapshot, Written};
use crate::words::canonical;

/// The values and whole lists of an output, by JSON pointer.
fn parts_of(value: &Value) -> Vec<(String, &Value)> {
    let Value::Object(fields) = value else { return vec![(String::new(), value)] };
    let inner = fields
        .iter()
        .flat_map(|(key, field)| parts_of(field).into_iter().map(move |(at, part)| (pointer_step(key) + &at, part)));
    inner.collect()
}

pub fn texts_of(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().take(200).flat_map(texts_of).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_of).collect(),
        Value::String(text) => Some(canonical(text)).filter(|words| !words.trim().is_empty()).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// A snapshot, ready to be searched many times.
struct Shown {
    words: String,
    numbers: Vec<f64>,
}

impl Shown {
    fn of(page: &Snapshot) -> Self {
        let text = page.text_without_refs();
        Self { words: canonical(&text), numbers: readings(&text).iter().map(|reading| reading.value).collect() }
    }

    fn has(&self, value: &Value) -> bool {
        match value.as_f64() {
            Some(number) => self.numbers.contains(&number),
            None => texts_of(value).first().is_some_and(|words| self.words.contains(words)),
        }
    }
}

/// Whether a command hands over rows of a list.
fn gives_rows(made: &Performed) -> bool {
    match made.command {
        Command::Done(Done { output, .. }) | Command::Extract { output: Some(output) } => {
            parts_of(output).iter().any(|(_, part)| part.as_array().is_some_and(|rows| !rows.is_empty()))
        }
        other => matches!(other, Command::Collect { .. }),
    }
}

/// The control that led from each page of rows to the next, if that is all that happened between them.
fn pager(between: &[&Performed], steps: &[ProgramStep], last_page: Option<&Snapshot>) -> Result<Option<Locator>> {
    let Some(first) = steps.first() else { return Ok(None) };
    let same = between.iter().all(|made| made.is_click()) && steps.iter().all(|step| step.target == first.target);
    let target = first
        .target
        .clone()
        .filter(|_| same)
        .ok_or_else(|| needs_logic("it gathered rows along a path that depends on the rows"))?;
    let leads_on = |control: &Element| {
        control.role == target.role && control.name == target.name && !control.is(ElementState::Disabled)
    };
    if last_page.is_some_and(|page| page.controls().any(|control| leads_on(control))) {
        return Err(needs_logic("it stopped before the last page of a list"));
    }
    Ok(Some(Locator { row: None, section: None, ..target }))
}

/// The places of the last pages that showed a value or a row which the final page does not.
fn earlier_pages(parts: &[(String, &Value)], acts: &[&Performed], final_page: &Snapshot) -> Vec<usize> {
    let pages: Vec<Shown> = acts.iter().map(|made| Shown::of(made.page())).collect();
    let final_page = Shown::of(final_page);
    let values = parts.iter().flat_map(|(_, part)| part.as_array().map_or(std::slice::from_ref(*part), Vec::as_slice));
    let places = values
        .take(2000)
        .filter(|value| !final_page.has(value))
        .filter_map(|value| pages.iter().rposition(|page| page.has(value)));
    places.filter_map(|place| acts.iter().position(|made| made.before.number == acts[place].before.number)).collect()
}

/// What the model last declared of its lists.
fn selection_of(performed: &[Performed]) -> Option<Selection> {
    performed.iter().rev().find_map(|made| match made.command {
        Command::Done(Done { selection, .. }) | Command::Collect { selection, .. } => *selection,
        _ => None,
    })
}

/// Adds the reads to `program`, which has a step for each action. Returns how the output is read, and why if by a model.
pub fn add_reads(
    program: &mut Vec<ProgramStep>,
    performed: &[Performed],
    converter: &Converter,
    inputs: &Inputs,
    declared_before: Option<Selection>,
) -> Result<(Extraction, Option<String>)> {
    let (steps, output) = (converter.steps, converter.conclusion.output.as_ref().unwrap_or(&Value::Null));
    let acts: Vec<&Performed> = performed.iter().filter(|made| made.action().is_some()).collect();
    let is_from_code = performed.iter().rfind(|made| made.has_output()).is_some_and(|made| {
        made.record.outcome.value.as_ref().is_some_and(|value| {
            let given = &value.to_json()["output"];
            given == output
                || parts_of(given).iter().any(|(_, part)| part.is_array()) && texts_of(given) == texts_of(output)
        })
    });
    if is_from_code
        || matches!(performed.last().map(|made| made.command), Some(Command::Done(done)) if done.output == "from code" && !performed.iter().any(gives_rows))
    {
        return Ok((Extraction::Code, None));
    }
    // A read's place is the number of actions before it.
    let place_of = |index: usize| performed[..index].iter().filter(|made| made.action().is_some()).count();
    let (places, givers): (Vec<usize>, Vec<&Performed>) = performed
        .iter()
        .enumerate()
        .filter(|(_, made)| gives_rows(made))
        .map(|(index, made)| (place_of(index), made))
        .unzip();
    let (mut first, last) =
        places.first().zip(places.last()).map_or((acts.len(), acts.len()), |(first, last)| (*first, *last));
    let parts = parts_of(output);
    let mut pages =
        earlier_pages(&parts, &acts, &steps.last().map(|step| step.observation.tree.clone()).unwrap_or_default());
    let is_number = |step: &ProgramStep| step.target.as_ref().is_some_and(|target| target.name.parse::<u32>().is_ok());
    // A model that keeps the rows in mind pages through them without handing any over.
    while first > 0
        && !givers.is_empty()
        && pages.contains(&(first - 1))
        && acts[first - 1].is_click()
        && (program[first - 1].target == program[last - 1].target || is_number(&program[first - 1]))
    {
        first -= 1;
    }
    let has_pager = |made: &&Performed| {
        made.record.learned.iter().any(|learned| matches!(learned, Learned::List { has_pager: true, .. }))
    };
    let only_turns = acts[first..last]
        .iter()
        .all(|made| !made.has_sent() && pick_of(made.record).is_none_or(|pick| pick.records.len() < 12))
        && last - first < givers.len().max(2) + pages.len();
    let next_page = if givers.first().is_some_and(has_pager) && only_turns {
        None
    } else {
        pager(&acts[first..last], &program[first..last], givers.last().map(|made| made.page()))?
    };
    let selection = selection_of(performed).or(declared_before);
    let rules =
        learned_rules(&parts, performed, &givers, &converter.parameters, inputs).and_then(|rules| match selection {
            _ if rules.lists.is_empty() => Ok(rules),
            Some(Selection::All) => Ok(rules),
            Some(_) => Err("the model picked the rows, and rules would give all of them".into()),
            None => Err("the model did not declare that the task wants every row".into()),
        });
    let why_not = rules.as_ref().err().cloned();
    if why_not.is_some() && acts.iter().any(|made| made.inner.iter().any(|record| record.outcome.effects.left_page())) {
        return Err(needs_logic("the model copied its output from pages that its code visited"));
    }

    let read = |rules: Vec<Rule>| ProgramStep {
        read: Some(rules.into_iter().map(Written::of).collect()),
        ..ProgramStep::default()
    };
    let mut reads: Vec<(usize, ProgramStep)> = if let Ok(OutputRules { lists, values }) = rules {
        [(first, lists), (acts.len(), values)]
            .into_iter()
            .filter(|(_, rules)| !rules.is_empty())
            .map(|(place, rules)| (place, read(rules)))
            .collect()
    } else {
        pages.extend([first, acts.len()]);
        pages.retain(|place| *place <= first || *place > last);
        pages.sort_unstable();
        pages.dedup();
        pages.into_iter().map(|place| (place, read(Vec::new()))).collect()
    };
    if let Some((_, step)) = reads.iter_mut().find(|(place, _)| *place == first) {
        let wants_all = !givers.is_empty() && selection != Some(Selection::First);
        let has_pages = next_page.is_some() || first < last;
        (step.scroll, step.next_page) = (wants_all && !has_pages, next_page);
        if why_not.is_some() && wants_all {
            (step.single_page, step.lists) = (true, converter.lists_of(givers[0]));
        }
    }
    program.drain(first..last);
    for (place, step) in reads.into_iter().rev() {
        program.insert(if place > first { place - (last - first) } else { place }, step);
    }
    Ok((if why_not.is_some() { Extraction::Model } else { Extraction::Rules }, why_not))
}

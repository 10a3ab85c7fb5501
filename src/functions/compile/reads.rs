//! Placing a program's reads: which rules run on which page, or else which pages the model extracts from.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::actions::{Performed, typed_texts, worth_repeating};
use super::conditions::{filters_rows, wants_head};
use super::parameters::Parameters;
use super::refusal::not_convertible;
use super::rules::{OutputRules, learned_rules};
use super::steps::Converter;
use crate::error::Result;
use crate::functions::program::{Extraction, Inputs, ProgramStep};
use crate::json::pointer_step;
use crate::numbers::readings;
use crate::types::{
    Command, Conclusion, Done, Element, ElementState, Learned, Locator, Rule, Selection, Snapshot, Step, Written,
};
use crate::words::canonical;

/// The values and whole lists of an output, by JSON pointer.
fn parts_of(value: &Value) -> Vec<(String, &Value)> {
    let Value::Object(fields) = value else { return vec![(String::new(), value)] };
    let inner = fields
        .iter()
        .flat_map(|(key, field)| parts_of(field).into_iter().map(move |(at, part)| (pointer_step(key) + &at, part)));
    inner.collect()
}

fn texts_of(value: &Value) -> Vec<String> {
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
        .ok_or_else(|| not_convertible("it gathered rows along a path that depends on the rows"))?;
    let leads_on = |control: &Element| {
        control.role == target.role && control.name == target.name && !control.is(ElementState::Disabled)
    };
    if last_page.is_some_and(|page| page.controls().any(|control| leads_on(control))) {
        return Err(not_convertible("it stopped before the last page of a list, for a reason that cannot be replayed"));
    }
    Ok(Some(Locator { row: None, section: None, ..target }))
}

/// Whether the step's control is named like the way to further rows.
fn is_pager(step: &ProgramStep) -> bool {
    static ONWARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)next|older|more|weiter|nächste|suivant|siguiente|próxim|次|下一|다음|[›»>→]").unwrap()
    });
    step.target.as_ref().is_some_and(|target| ONWARD.is_match(&target.name))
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

/// The program's steps, and how its output is read.
pub fn steps_of(
    task: &str,
    steps: &[Step],
    conclusion: &Conclusion,
    inputs: &Inputs,
    url: &mut String,
    has_schema: bool,
) -> Result<(Vec<ProgramStep>, Extraction)> {
    let performed = worth_repeating(steps)?;
    let output = conclusion.output.as_ref().filter(|_| has_schema).unwrap_or(&Value::Null);
    let mut converter = Converter {
        parameters: Parameters::new(inputs, &typed_texts(&performed))?,
        conclusion,
        data: texts_of(output),
        neutral_page: None,
    };
    *url = converter.parameters.in_url(url);
    let acts: Vec<&Performed> = performed.iter().filter(|made| made.action().is_some()).collect();
    let deed = acts.iter().copied().rfind(|made| !made.is_passive()).or(acts.last().copied()).filter(|_| !has_schema);
    let converted =
        acts.iter().enumerate().map(|(index, made)| converter.step(made, deed.filter(|_| index + 1 == acts.len())));
    let mut program: Vec<ProgramStep> = converted.collect::<Result<_>>()?;
    if !has_schema {
        return Ok((program, Extraction::None));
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
    // A model that keeps the rows in mind pages through them without handing any over.
    while first > 0
        && !givers.is_empty()
        && pages.contains(&(first - 1))
        && acts[first - 1].is_click()
        && program[first - 1].target == program[last - 1].target
        && is_pager(&program[first - 1])
    {
        first -= 1;
    }
    let last_page = givers.last().map(|made| made.page());
    let next_page = pager(&acts[first..last], &program[first..last], last_page)?;
    let was_picked = steps.iter().flat_map(|step| &step.actions).any(|record| {
        let Ok(Command::Done(Done { selection, .. }) | Command::Collect { selection, .. }) = record.action.parsed()
        else {
            return false;
        };
        record.outcome.ok && *selection == Some(Selection::Some)
    });
    let rules = learned_rules(&parts, &performed, &givers, &converter.parameters, inputs)
        .filter(|rules| rules.lists.is_empty() || !(was_picked || filters_rows(task, &performed)));
    let extraction = if rules.is_some() { Extraction::Rules } else { Extraction::Model };

    let read = |rules: Vec<Rule>| ProgramStep {
        read: Some(rules.into_iter().map(Written::of).collect()),
        ..ProgramStep::default()
    };
    let mut reads: Vec<(usize, ProgramStep)> = if let Some(OutputRules { lists, values }) = rules {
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
        (step.scroll, step.next_page) = (!givers.is_empty() && next_page.is_none() && !wants_head(task), next_page);
        let offered_none = |made: &&Performed| {
            made.record.learned.iter().any(|learned| matches!(learned, Learned::Paging { more_rows: false }))
        };
        step.single_page = extraction == Extraction::Model && step.scroll && givers.iter().all(offered_none);
    }
    program.drain(first..last);
    for (place, step) in reads.into_iter().rev() {
        program.insert(if place > first { place - (last - first) } else { place }, step);
    }
    Ok((program, extraction))
}

//! Placing a program's reads: which rules run on which page, or else which pages the model extracts from.

use serde_json::{Value, json};

use super::cannot;
use super::conditions::{filters_rows, wants_head};
use super::convert::{Converter, Move, typed_texts};
use super::parameters::Parameters;
use super::program::{Extraction, Inputs, PARAMETER, ProgramStep};
use crate::agent::{Conclusion, Step, canonical};
use crate::error::Result;
use crate::json::pointer_step;
use crate::page::Description;

/// The values and whole lists of an output, by JSON pointer.
fn parts_of<'a>(value: &'a Value, pointer: String, found: &mut Vec<(String, &'a Value)>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| parts_of(field, pointer.clone() + &pointer_step(key), found))
        }
        _ => found.push((pointer, value)),
    }
}

fn texts_of(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().take(200).flat_map(texts_of).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_of).collect(),
        Value::String(text) => Some(canonical(text)).filter(|words| !words.trim().is_empty()).into_iter().collect(),
        _ => Vec::new(),
    }
}

fn is_shown(value: &Value, snapshot: &str) -> bool {
    match value.as_f64() {
        Some(number) => crate::numbers::readings(snapshot).iter().any(|reading| reading.value == number),
        None => texts_of(value).first().is_some_and(|words| canonical(snapshot).contains(words)),
    }
}

/// A learned rule with inputs in place of their values; `None` if it picks a row that no input names.
fn with_parameters(rule: &Value, parameters: &Parameters) -> Option<Value> {
    fn visit(value: &mut Value, key: &str, parameters: &Parameters) {
        match value {
            Value::String(text) if matches!(key, "row" | "label" | "before" | "after" | "surroundings") => {
                *text = parameters.on_page(text)
            }
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, key, parameters)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| visit(field, key, parameters)),
            _ => {}
        }
    }
    let mut rule = rule.clone();
    visit(&mut rule, "", parameters);
    rule["value"]["row"].as_str().is_none_or(|row| PARAMETER.replace(row, "").is_empty()).then_some(rule)
}

/// Whether a move hands over rows of a list.
fn gives_rows(made: &Move) -> bool {
    let mut parts = Vec::new();
    parts_of(&made.record.action["output"], String::new(), &mut parts);
    made.kind() == "collect" || parts.iter().any(|(_, part)| part.as_array().is_some_and(|rows| !rows.is_empty()))
}

/// The control that led from each page of rows to the next, if that is all that happened between them.
fn pager(between: &[&Move], steps: &[ProgramStep], last_page: &str) -> Result<Option<Description>> {
    let Some(first) = steps.first() else { return Ok(None) };
    let same =
        between.iter().all(|made| made.kind() == "click") && steps.iter().all(|step| step.target == first.target);
    let target = first
        .target
        .clone()
        .filter(|_| same)
        .ok_or_else(|| cannot("it gathered rows along a path that depends on the rows"))?;
    let label = format!("{} {} [ref=", target.role, Value::from(&*target.name));
    if last_page.lines().any(|line| {
        line.split_once(&label)
            .is_some_and(|(_, rest)| !rest.split("[ref=").next().unwrap_or_default().contains("disabled"))
    }) {
        return Err(cannot("it stopped before the last page of a list, for a reason that cannot be replayed"));
    }
    Ok(Some(Description { row: None, section: None, ..target }))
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
    let moves = super::convert::moves_of(steps)?;
    let output = conclusion.output.as_ref().filter(|_| has_schema).unwrap_or(&Value::Null);
    let mut converter =
        Converter { parameters: Parameters::new(inputs, &typed_texts(&moves))?, conclusion, data: texts_of(output) };
    *url = converter.parameters.in_url(url);
    let acts: Vec<&Move> = moves.iter().filter(|made| made.touches_page()).collect();
    let converted = acts.iter().enumerate().map(|(index, made)| converter.step(made, index + 1 == acts.len()));
    let mut program: Vec<ProgramStep> = converted.collect::<Result<_>>()?;
    if !has_schema {
        return Ok((program, Extraction::None));
    }

    // A read's place is the number of actions before it.
    let place_of = |index: usize| moves[..index].iter().filter(|made| made.touches_page()).count();
    let givers: Vec<(usize, &Move)> = moves
        .iter()
        .enumerate()
        .filter(|(_, made)| gives_rows(made))
        .map(|(index, made)| (place_of(index), made))
        .collect();
    let (first, last) =
        givers.first().zip(givers.last()).map_or((acts.len(), acts.len()), |(first, last)| (first.0, last.0));
    let last_page = givers.last().map_or("", |(_, made)| &made.before.observation.snapshot);
    let next_page = pager(&acts[first..last], &program[first..last], last_page)?;
    let rule_of = |made: &Move, at: &str| {
        made.record
            .learned
            .iter()
            .filter(|rule| rule["at"] == at)
            .find_map(|rule| with_parameters(rule, &converter.parameters))
    };
    let (mut parts, mut list_rules, mut value_rules, mut pages) =
        (Vec::new(), Vec::new(), Vec::new(), vec![first, acts.len()]);
    parts_of(output, String::new(), &mut parts);
    let (mut all_learned, has_other_parts) = (true, parts.len() > 1);
    for (at, part) in parts {
        let rule = if part.is_array() {
            let rules: Option<Vec<Value>> = givers.iter().map(|(_, made)| rule_of(made, &at)).collect();
            let alike =
                |rules: &Vec<Value>| rules.iter().all(|rule| rule["list"]["fields"] == rules[0]["list"]["fields"]);
            rules
                .filter(|rules| alike(rules) && !filters_rows(task, &moves))
                .and_then(|rules| rules.into_iter().next())
                .map(|rule| list_rules.push(rule))
        } else {
            // An output may repeat an input, under its name, beside what was read. Any other value has to be read.
            let echoed = || {
                inputs
                    .iter()
                    .find(|(name, value)| part == *value && at.ends_with(&format!("/{name}")) && has_other_parts)
                    .map(|(name, _)| json!({"at": at, "input": format!("{{{{{name}}}}}")}))
            };
            moves.last().and_then(|made| rule_of(made, &at)).or_else(echoed).map(|rule| value_rules.push(rule))
        };
        all_learned &= rule.is_some();
        if !steps.last().is_some_and(|step| is_shown(part, &step.observation.snapshot)) {
            pages.extend(acts.iter().rposition(|made| is_shown(part, &made.before.observation.snapshot)).map(
                |place| acts.iter().position(|made| made.before.number == acts[place].before.number).unwrap_or(place),
            ));
        }
    }

    let read = |rules: Vec<Value>| ProgramStep { read: Some(rules), ..ProgramStep::default() };
    let mut reads: Vec<(usize, ProgramStep)> = if all_learned {
        [(first, list_rules), (acts.len(), value_rules)]
            .into_iter()
            .filter(|(_, rules)| !rules.is_empty())
            .map(|(place, rules)| (place, read(rules)))
            .collect()
    } else {
        pages.retain(|place| *place <= first || *place > last);
        pages.sort_unstable();
        pages.dedup();
        pages.into_iter().map(|place| (place, read(Vec::new()))).collect()
    };
    if let Some((_, step)) = reads.iter_mut().find(|(place, _)| *place == first) {
        (step.scroll, step.next_page) = (!givers.is_empty() && next_page.is_none() && !wants_head(task), next_page);
    }
    program.drain(first..last);
    for (place, step) in reads.into_iter().rev() {
        program.insert(if place > first { place - (last - first) } else { place }, step);
    }
    Ok((program, if all_learned { Extraction::Rules } else { Extraction::Model }))
}

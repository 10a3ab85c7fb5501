//! Checking that a call did its job for every record, and not only for those that its recording had.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::json;

use super::checkpoint::{Checkpoint, shape};
use super::compile::{Parameters, is_chosen_by_judgement, is_same_name, parts_of};
use super::program::{Inputs, Program, ProgramStep};
use super::stop::{Stop, amiss, astray, perform_json};
use crate::agent::Agent;
use crate::error::{ErrorCode, Result};
use crate::evidence::stated_total;
use crate::executor::{Aftermath, Coverage, Sight, keys_of};
use crate::types::{CheckName, ElementState, KnownList, Lead, Line, Pick, path_of};
use crate::words::canonical;

/// The lists that were seen, each with the looks at it.
fn lists_of(coverage: &Coverage) -> Vec<(&KnownList, Vec<&Sight>)> {
    let mut lists: Vec<(&KnownList, Vec<&Sight>)> = Vec::new();
    for (sight, own) in coverage.sights.iter().filter_map(|sight| Some((sight, sight.survey.list.as_ref()?))) {
        match lists.iter_mut().find(|(list, _)| sight.is_of(list)) {
            Some((_, sights)) => sights.push(sight),
            None => lists.push((own, vec![sight])),
        }
    }
    lists
}

fn count_records(sights: &[&Sight]) -> usize {
    let mut seen = HashSet::new();
    // A record that was changed has some new texts, and is still the same.
    let is_new =
        |keys: &&Vec<String>| keys.iter().filter(|key| seen.insert(String::clone(key))).count() * 2 >= keys.len();
    sights.iter().flat_map(|sight| &sight.keys).filter(is_new).count()
}

/// Each list must have been seen to its end, and the first must be as it was recorded. Returns the doubts.
fn check_lists(coverage: &Coverage, program: &Program) -> Result<Vec<String>, String> {
    let mut doubts = Vec::new();
    for (at, (_, sights)) in lists_of(coverage).into_iter().enumerate() {
        let mut known = program.steps.iter().flat_map(|step| &step.lists).filter(|list| sights[0].is_of(list));
        if known.clone().any(|list| list.partial) {
            continue;
        }
        let (first, count) = (sights[0], count_records(&sights));
        if sights.iter().all(|sight| sight.survey.has_more) {
            return Err(format!(
                "the list at {} goes on over more pages than were worked through",
                path_of(&first.url)
            ));
        }
        if at == 0 && count <= first.keys.len() {
            first.survey.stop.clone().filter(|_| known.next().is_some()).map_or(Ok(()), Err)?;
            doubts.extend(first.survey.doubt.clone());
        }
        let mut totals = first.survey.near.iter().filter_map(|line| stated_total(line, first.keys.len()));
        let total = totals.find(|total| *total > count).filter(|_| at == 0);
        doubts.extend(total.map(|total| format!("the page counts {total} records, and {count} were seen")));
    }
    Ok(doubts)
}

/// Opens the list again. If records have left it, none that was never seen may have moved up in their place.
async fn check_leftovers(agent: &mut Agent<'_>) -> Result<(), Stop> {
    let (page, coverage) = (agent.page(), &*agent.coverage());
    let Some((list, sights)) = lists_of(coverage).into_iter().next() else { return Ok(()) };
    let (first, list) = (sights[0], list.clone());
    if coverage.writes == first.writes_before || !first.is_addressable && page.url() != first.url {
        return Ok(());
    }
    let seen: HashSet<String> = sights.iter().flat_map(|sight| &sight.keys).flatten().cloned().collect();
    let (url, is_addressable, listed) = (first.url.clone(), first.is_addressable, first.keys.len());
    if is_addressable {
        perform_json(json!({"type": "new_tab", "url": url}), agent).await?;
    }
    let now = page.queries.list_in(None, &[&list]).await.map_err(astray)?;
    let is_seen: Vec<bool> =
        keys_of(&now).iter().map(|keys| keys.is_empty() || keys.iter().any(|key| seen.contains(key))).collect();
    // One that the call itself made is at the top, or makes the list longer.
    let has_moved_up = is_seen.last() == Some(&false) && is_seen.len() <= listed;
    let is_renamed =
        is_seen.len() == listed && !now.has_more && now.records.iter().all(|record| record["urls"] == json!([]));
    if let Some(record) = now.records.last().filter(|_| has_moved_up && !is_renamed) {
        let name = &record["texts"][0];
        return amiss(
            ErrorCode::CheckpointFailed,
            format!("the list still has records that nothing was done for, such as {name}"),
        );
    }
    if is_addressable { perform_json(json!({"type": "close_tab"}), agent).await } else { Ok(()) }
}

/// A value of the recording that the program opens and the address still has, where the call has another.
fn recorded_value_in<'a>(url: &str, program: &'a Program, inputs: &Inputs) -> Option<&'a String> {
    let parts = parts_of(url);
    let has = |value: &str| parts.iter().any(|part| is_same_name(part, value));
    let is_left = |(name, example): &(&String, &String)| {
        has(example)
            && inputs.get(*name).is_some_and(|value| !has(value))
            && !inputs.values().any(|value| is_same_name(example, value))
    };
    let opened = program.steps.iter().filter_map(|step| step.action.as_ref()?.url().or(step.source()));
    let fixed: Vec<&str> = opened.flat_map(|text| text.split(['/', '?', '&', '=', '#', '\'', '"', '`'])).collect();
    let is_fixed = |(_, example): &(&String, &String)| fixed.iter().any(|part| is_same_name(part, example));
    program.parameters.iter().filter(is_fixed).find(is_left).map(|(_, example)| example)
}

pub async fn check_whole_job(program: &Program, inputs: &Inputs, agent: &mut Agent<'_>) -> Result<(), Stop> {
    let url = agent.page().url();
    if let Some(example) = recorded_value_in(&url, program, inputs) {
        agent.doubt(CheckName::Values, format!("the call ended at {url}, which is about the recording's {example:?}"));
    }
    let coverage = &*agent.coverage();
    let mut doubts = check_lists(coverage, program).or_else(|why| amiss(ErrorCode::RuleFailed, why))?;
    let (picks, none): (Vec<&Pick>, _) = (coverage.picks.iter().collect(), Inputs::new());
    let parameters = Parameters::new(inputs, &[]).or_else(|_| Parameters::new(&none, &[]))?;
    // A program that 0.1.0 stored may name the records of its recording.
    let is_fixed = |pick: &&&Pick| {
        program.downloads.is_none()
            && picks.iter().all(|other| other.list.items != pick.list.items || other.records.len() > 1)
            && is_chosen_by_judgement(pick, &picks, &program.task, &parameters)
    };
    let fixed = picks.iter().find(is_fixed).map(|pick| &pick.records[pick.chosen]["texts"][0]);
    doubts.extend(
        fixed.map(|name| format!("the program always takes {name}, whatever else the list has; record it again")),
    );
    let is_picking = |step: &ProgramStep| step.lists.iter().any(|list| list.partial);
    doubts.into_iter().for_each(|why| agent.doubt(CheckName::Completeness, why));
    if program.steps.iter().any(is_picking) { Ok(()) } else { check_leftovers(agent).await }
}

/// A write after which other words stood beside the list in place of those that followed most of its kind.
fn odd_answer(all: &[Aftermath], kind: impl Fn(&str) -> String) -> Option<(&Aftermath, String)> {
    let listed = all.iter().filter(|after| after.page.tree.records().next().is_some());
    let is_message = |line: &&Line| line.controls().next().is_none() && line.lead != Some(Lead::Row);
    let said_after = |after: &Aftermath| -> HashMap<String, String> {
        let lines = after.page.tree.lines_beside_records().filter(is_message).map(Line::reading);
        lines.map(|line| (shape(&line), line)).collect()
    };
    let mut kinds: BTreeMap<String, Vec<_>> = BTreeMap::new();
    listed.for_each(|after| kinds.entry(kind(&after.request)).or_default().push((after, said_after(after))));
    kinds.values().find_map(|alike| {
        let mut counts = HashMap::new();
        alike.iter().flat_map(|(_, said)| said.keys()).for_each(|line| *counts.entry(line).or_insert(0) += 1);
        let is_usual = |line: &String| counts[line] * 2 > alike.len();
        alike.iter().find_map(|(after, said)| {
            counts.keys().find(|line| is_usual(line) && !said.contains_key(**line))?;
            // A count changes its words as it goes down.
            let (_, odd) = said.iter().find(|(line, _)| !is_usual(line) && !line.contains('#'))?;
            Some((*after, odd.clone()))
        })
    })
}

/// Checks what the page showed after each write of a code step. Returns evidence of them.
pub fn check_writes(checkpoint: Option<&Checkpoint>, agent: &mut Agent<'_>) -> Result<Vec<String>, Stop> {
    let (all, default) = (std::mem::take(&mut agent.coverage().aftermaths), Checkpoint::default());
    let Checkpoint { confirmation, leaves_forms, .. } = checkpoint.unwrap_or(&default);
    let says = |page: &crate::types::Observation| {
        confirmation.as_ref().is_some_and(|words| canonical(&page.tree.words()).contains(&canonical(words)))
    };
    let kind = |request: &str| request.split('?').next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "");
    let confirmed: HashSet<String> =
        all.iter().filter(|after| says(&after.page)).map(|after| kind(&after.request)).collect();
    let is_confirmed = !confirmed.is_empty() || says(agent.observation());
    for after in &all {
        let is_invalid = after.page.tree.controls().any(|field| field.is(ElementState::Invalid));
        let lacks_words = confirmed.contains(&kind(&after.request)) && !says(&after.page);
        if after.has_stayed && (*leaves_forms || is_invalid || lacks_words) {
            return amiss(ErrorCode::CheckpointFailed, format!("{} was answered with its form again", after.request));
        }
        if lacks_words || !is_confirmed && confirmation.is_some() && std::ptr::eq(after, &all[0]) {
            let words = confirmation.as_deref().unwrap_or_default();
            agent.doubt(CheckName::Effect, format!("the page did not say {words:?} after {}", after.request));
        }
    }
    if let Some((after, words)) = odd_answer(&all, kind) {
        agent.doubt(
            CheckName::Effect,
            format!("the page said {words:?} after {}, unlike after the others", after.request),
        );
    }
    Ok(all.last().map(|after| format!("sent {}", after.request)).into_iter().collect())
}

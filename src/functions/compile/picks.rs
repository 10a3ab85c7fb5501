//! Runs that chose records by hand, and the loop that does the same for any records.

use std::ops::Range;

use serde_json::json;

use super::actions::Performed;
use super::parameters::Parameters;
use super::refusal::needs_logic;
use crate::error::Result;
use crate::functions::checkpoint::Checkpoint;
use crate::functions::playwright::{JAVASCRIPT, by_role};
use crate::functions::program::{ActionTemplate, PARAMETER, ProgramStep};
use crate::types::{Action, ActionRecord, Learned, Pick, Step, texts_under};
use crate::words::canonical;

pub fn pick_of(record: &ActionRecord) -> Option<&Pick> {
    record.learned.iter().find_map(|learned| if let Learned::Pick(pick) = learned { Some(&**pick) } else { None })
}

/// The picks that a run made by judgement.
pub fn picks_of<'a>(steps: &'a [Step], task: &str, parameters: &Parameters) -> Vec<&'a Pick> {
    let all: Vec<&Pick> =
        steps.iter().flat_map(|step| &step.actions).filter(|record| record.outcome.ok).filter_map(pick_of).collect();
    all.iter().copied().filter(|pick| is_chosen_by_judgement(pick, &all, task, parameters)).collect()
}

/// Whether neither the task nor an input names the record, and it is one of several or one that an input brought up.
pub fn is_chosen_by_judgement(pick: &Pick, all: &[&Pick], task: &str, parameters: &Parameters) -> bool {
    let (task, own) = (canonical(task), &pick.records[pick.chosen]);
    let texts = || texts_under(own, "texts").filter(|text| text.contains(char::is_alphanumeric));
    let is_only_here = |text: &str| {
        pick.records.iter().filter(|other| texts_under(other, "texts").any(|own| own == text)).count() == 1
    };
    let is_named =
        |text: &str| task.contains(&canonical(text)) || PARAMETER.replace(&parameters.anywhere(text), "").is_empty();
    // With one record any of its texts would do, so only its first can name it.
    let mut names = texts().take(if pick.records.len() > 1 { usize::MAX } else { 1 });
    let is_like = |other: &&&Pick| (&other.list.path, &other.list.items) == (&pick.list.path, &pick.list.items);
    let has_company = all.iter().filter(is_like).any(|other| {
        other.records[other.chosen]["texts"][0] != own["texts"][0] && other.records[other.chosen]["text"] != own["text"]
    });
    !names.any(|text| is_only_here(text) && is_named(text))
        && (has_company || texts().any(|text| parameters.anywhere(text) != text))
}

fn statements(step: &ProgramStep, scope: &str) -> Option<Vec<String>> {
    let (action, target) = (step.action.as_ref()?.json(), step.target.as_ref().map(|target| by_role(scope, target)));
    // Code waits and scrolls by itself, and has answered a dialog by the time that it opens.
    let is_needless = matches!(action["type"].as_str(), Some("dialog" | "scroll" | "wait"));
    if is_needless { Some(Vec::new()) } else { JAVASCRIPT.statements(action, target.as_deref()) }
}

/// What was done with one record, as statements about `record`.
fn body_of(acts: &[&Performed], steps: &[ProgramStep], list_path: &str) -> Option<Vec<String>> {
    let pick = pick_of(acts[0].record)?;
    let link = acts[0].action()?.url().or_else(|| acts[0].record.outcome.target.as_ref()?.url.as_deref());
    let place = link.and_then(|link| texts_under(&pick.records[pick.chosen], "urls").position(|url| url == link));
    let mut body = match place.filter(|_| !acts[0].has_sent()) {
        Some(place) => vec![format!("await page.goto(record.urls[{place}]);")],
        None if steps[0].target.as_ref().is_some_and(|target| target.role == "checkbox") => {
            vec!["await record.row.getByRole(\"checkbox\").check();".into()]
        }
        None => statements(&steps[0], "record.row")?,
    };
    // The loop goes back to the list, and from page to page, by itself.
    let last_write = acts.iter().rposition(|made| made.has_sent()).unwrap_or(0);
    let leads_to_list = |made: &&Performed| {
        let navigation = made.record.outcome.effects.navigation.as_ref();
        made.is_passive() || navigation.is_some_and(|to| crate::types::fits_path(list_path, &to.url))
    };
    acts[last_write + 1..].iter().all(leads_to_list).then_some(())?;
    for (made, step) in acts.iter().zip(steps).take(last_write + 1).skip(1) {
        if let Some(Action::Dialog { accept, text }) = made.action() {
            let answer = if *accept {
                format!("accept({})", text.as_ref().map(|text| json!(text).to_string()).unwrap_or_default())
            } else {
                "dismiss()".into()
            };
            body.insert(body.len() - 1, format!("page.once(\"dialog\", (dialog) => dialog.{answer});"));
        }
        body.extend(statements(step, "page")?);
    }
    Some(body)
}

/// The steps that repeat for each picked record, and the one code step that does it for those that pass `filter`.
pub fn as_loop(
    acts: &[&Performed],
    steps: &[ProgramStep],
    picked: &[usize],
    filter: &str,
) -> Result<(Range<usize>, ProgramStep)> {
    let unlike = || needs_logic("it did not do the same with each record");
    let (first, last) = (picked[0], picked[picked.len() - 1]);
    let list = pick_of(acts[first].record).ok_or_else(unlike)?.list.clone();
    // Boxes that are ticked for one action after them are lost when the page is turned.
    if picked.windows(2).any(|pair| !acts[pair[0]..pair[1]].iter().any(|made| made.has_sent())) {
        return Err(needs_logic("it chose several records for one change"));
    }
    let end = acts[last..].iter().rposition(|made| made.has_sent()).map(|at| last + at + 1).ok_or_else(unlike)?;
    let bounds: Vec<usize> = picked.iter().copied().chain([end]).collect();
    let mut bodies =
        bounds.windows(2).map(|pair| body_of(&acts[pair[0]..pair[1]], &steps[pair[0]..pair[1]], &list.path));
    let body =
        bodies.next().flatten().filter(|body| bodies.all(|other| other.as_ref() == Some(body))).ok_or_else(unlike)?;
    let source = format!(
        "const isWanted = {filter};\nawait page.eachRecord(async (record) => {{\n  if (!isWanted(record)) return;\n  {}\n}});",
        body.join("\n  ")
    );
    let has_stayed = |made: &&Performed| made.record.outcome.effects.has_stayed_on(&made.before.observation.url);
    let step = ProgramStep {
        action: Some(ActionTemplate::code(&source)),
        consequential: steps[first..end].iter().any(|step| step.consequential),
        sends: true,
        lists: vec![list],
        checkpoint: Some(Checkpoint {
            leaves_forms: !acts[first..end].iter().any(has_stayed),
            ..Checkpoint::default()
        }),
        ..ProgramStep::default()
    };
    let only_returns = acts[end..].iter().all(|made| made.is_passive() || made.record.outcome.effects.left_page());
    Ok((first..if only_returns { acts.len() } else { end }, step))
}

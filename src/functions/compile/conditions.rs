//! What a task asks of a list's rows, which rules that only repeat where the rows were would miss.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::actions::{Performed, typed_texts};
use crate::types::{Action, Lead, Line};

/// Whether the task sets a condition on rows that the run never gave to the site. Its rows all met it by chance.
pub fn filters_rows(task: &str, performed: &[Performed]) -> bool {
    static BOUND: LazyLock<Regex> = LazyLock::new(|| {
        let words = "under|below|over|above|than|least|most|up to|between|before|after|since|top|first|last";
        Regex::new(&format!(r"(?i)(?:\b(?:{words})|[<>≤≥]=?) ?\p{{Sc}}?([0-9]+)")).unwrap()
    });
    static EXCLUSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(?:in stock|except|excluding|(?:that|which) (?:are|is|have|has))\b").unwrap()
    });
    let queries = performed.iter().filter_map(|made| Some(made.before.observation.url.split_once('?')?.1));
    let given: Vec<&str> = typed_texts(performed).into_iter().chain(queries).collect();
    let chose =
        performed.iter().any(|made| matches!(made.action(), Some(Action::Check { .. } | Action::Select { .. })));
    BOUND.captures_iter(task).any(|bound| !given.iter().any(|text| text.contains(&bound[1])))
        || EXCLUSION.is_match(task) && !chose
        || has_unused_number(task, performed)
}

/// In any language, a number of the task that was not typed, clicked, opened or a page's title must be about the rows.
fn has_unused_number(task: &str, performed: &[Performed]) -> bool {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)https?://[^/\s]+|^\s*[0-9]+[.)] |([0-9]+)").unwrap());
    let numbers = |text| NUMBER.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()));
    let main_heading =
        |made: &Performed| made.page().lines().find(|line| line.lead == Some(Lead::Heading(1))).map(Line::reading);
    let headings: Vec<String> = performed.iter().filter_map(main_heading).collect();
    let mut used = typed_texts(performed);
    used.extend(headings.iter().map(String::as_str));
    for made in performed {
        let (page, outcome) = (&made.before.observation, &made.record.outcome);
        used.extend([&*page.url, &*page.title]);
        used.extend(outcome.target.iter().map(|target| &*target.name));
        used.extend(outcome.setting.iter().flat_map(|setting| &setting.row).map(String::as_str));
    }
    let used: HashSet<&str> = used.into_iter().flat_map(numbers).collect();
    numbers(task).any(|number| !used.contains(number))
}

/// Whether the task wants only the head of a list, so that a feed must not be followed to its end.
pub fn wants_head(task: &str) -> bool {
    static HEAD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\b(?:top|first|latest|newest|most recent)\b").unwrap());
    static WHOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\b(?:all|every)\b").unwrap());
    HEAD.is_match(&task.to_lowercase().replace("first name", "")) && !WHOLE.is_match(task)
}

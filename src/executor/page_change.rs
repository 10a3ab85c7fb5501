//! Whether a page still shows what a person approved an action on. A message that has come or gone changes nothing.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::error::Result;
use crate::page::Page;
use crate::text::clip;
use crate::types::{Action, Element, ElementState, Line, Snapshot};

/// Long enough for a clock to move again.
const TICK: Duration = Duration::from_millis(1100);

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+(?:[.,]\d+)*").unwrap());
static CURRENCY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{Sc}").unwrap());

fn changed_field(before: &Snapshot, after: &Snapshot) -> Option<String> {
    let holds = |field: &Element| (field.value.clone(), field.is(ElementState::Checked));
    let now: HashMap<&str, &Element> = after.controls().map(|field| (&*field.r#ref, &**field)).collect();
    let mut fields = before.controls().filter(|field| field.role != "progressbar");
    let changed = fields.find(|field| now.get(&*field.r#ref).is_some_and(|now| holds(now) != holds(field)))?;
    Some(format!("{} holds something else", changed.label()))
}

/// The lines that are gone, each with the new line that differs from it only in its numbers.
fn changed_lines(before: &Snapshot, after: &Snapshot) -> Vec<(String, Option<String>)> {
    let [old, new] = [before, after].map(|page| page.lines().map(Line::words).collect::<Vec<_>>());
    let [in_old, in_new] = [&old, &new].map(|lines| lines.iter().collect::<HashSet<_>>());
    let shape = |line: &str| NUMBER.replace_all(line, "0").into_owned();
    let mut come: HashMap<String, Vec<&String>> = HashMap::new();
    new.iter()
        .rev()
        .filter(|line| !in_old.contains(line))
        .for_each(|line| come.entry(shape(line)).or_default().push(line));
    let gone = old.iter().filter(|line| !in_new.contains(line));
    gone.map(|line| (line.clone(), come.get_mut(&shape(line)).and_then(Vec::pop).cloned())).collect()
}

/// Whether its numbers have moved by the minutes or hours that have passed, as in "5 minutes ago".
fn keeps_time(was: &str, is: &str, waited: Duration) -> bool {
    let is_elapsed = |moved: u64| [60, 3600].iter().any(|unit| (waited.as_secs() / unit).abs_diff(moved) <= 1);
    let keeps = |(was, is): (regex::Match, regex::Match)| match (was.as_str().parse::<u64>(), is.as_str().parse()) {
        _ if was.as_str() == is.as_str() => true,
        (Ok(was), Ok(is)) => waited.as_secs() >= 10 && is_elapsed(was.abs_diff(is)),
        _ => false,
    };
    NUMBER.find_iter(was).zip(NUMBER.find_iter(is)).all(keeps)
}

/// What has changed since `before` that matters to the action, in words.
pub async fn change_since(page: &Page, before: &Snapshot, waited: Duration, action: &Action) -> Result<Option<String>> {
    let (after, has_changed) = page.observer.observe_change().await?;
    if action.aims_at_point() && has_changed {
        return Ok(Some("something else may be at that point".into()));
    }
    if let Some(change) = changed_field(before, &after.tree) {
        return Ok(Some(change));
    }
    // A ref guards its own element. Without one, any text that has gone may be what the action was for.
    let is_unnamed = action.place().r#ref.is_none() && action.url().is_none();
    let mut lines = changed_lines(before, &after.tree);
    lines
        .retain(|(was, is)| is.as_ref().map_or(is_unnamed, |is| CURRENCY.is_match(is) || !keeps_time(was, is, waited)));
    if !lines.is_empty() {
        tokio::time::sleep(TICK).await;
        let (later, _) = page.observer.observe_change().await?;
        let ticking: HashSet<String> =
            changed_lines(&after.tree, &later.tree).into_iter().map(|(was, _)| was).collect();
        lines.retain(|(_, is)| is.as_ref().is_none_or(|is| CURRENCY.is_match(is) || !ticking.contains(is)));
    }
    Ok(lines.first().map(|(was, is)| match is {
        Some(is) => format!("{:?} is now {:?}", clip(was, 100), clip(is, 100)),
        None => format!("{:?} is gone", clip(was, 100)),
    }))
}

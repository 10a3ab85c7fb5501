//! Tying a list's booleans to what its records show: a box that is ticked, or a word or mark that goes with them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::fields::slot_of;
use super::findings::Findings;
use super::index::digest;
use super::index::{Index, NO_WORD};
use super::output::Table;
use super::records::{Home, Layout};

/// A word or a mark of a record that no value accounts for, with its column.
type Feature = (Option<u64>, u64);

struct Shown {
    /// Each with the position of its cell.
    features: HashMap<Feature, usize>,
    /// What each column or block has, in all.
    blocks: HashMap<u64, BTreeSet<u64>>,
    boxes: Vec<(u64, bool, usize)>,
}

fn shown_by(index: &Index, layout: Layout, home: &Home, explained: &HashSet<usize>) -> Shown {
    let mut shown = Shown { features: HashMap::new(), blocks: HashMap::new(), boxes: Vec::new() };
    for (place, cell) in home.record.cells(index).enumerate().take(200) {
        let slot = slot_of(index, cell, layout);
        // A number that is all of its cell may be a flag.
        let is_flag = slot.is_some() && matches!(&*cell.text, "0" | "1");
        let words = cell.words.clone().filter(|at| !explained.contains(at)).map(|at| index.words[at]);
        let words = words.filter(|word| *word != NO_WORD && (is_flag || !index.is_number[*word])).map(digest);
        let own: Vec<u64> = words.chain(cell.marks.iter().map(digest)).collect();
        shown.features.extend(own.iter().map(|feature| ((slot, *feature), cell.words.start)));
        shown.blocks.entry(slot.unwrap_or(place as u64)).or_default().extend(own);
        shown.boxes.extend(cell.checked.map(|on| (slot.unwrap_or(shown.boxes.len() as u64), on, cell.words.start)));
    }
    shown
}

/// How the rows that say `side` are marked, if they are. Also the rows that disagree with that.
struct Tie {
    feature: Feature,
    side: bool,
    odd: usize,
}

/// Whether the records have nothing that could tell them apart as true and false.
fn are_alike(rows: &[(&Shown, bool)], column: Option<u64>) -> bool {
    let blocks: HashSet<u64> = rows.iter().flat_map(|(shown, _)| shown.blocks.keys().copied()).collect();
    let kinds = |block: &u64| rows.iter().map(|(shown, _)| shown.blocks.get(block)).collect::<HashSet<_>>();
    let kinds: Vec<_> =
        blocks.iter().filter(|block| column.is_none_or(|column| **block == column)).map(kinds).collect();
    // Among a few rows, short words that differ may as well be states.
    let is_free_text = |kinds: &HashSet<Option<&BTreeSet<u64>>>| {
        let is_varied = kinds.len() > 4 || kinds.iter().flatten().any(|words| words.len() > 4);
        column.is_none() && kinds.len() > (rows.len() / 2).max(2) && !kinds.contains(&None) && is_varied
    };
    kinds.iter().all(|kinds| kinds.len() == 1 || is_free_text(kinds))
        && kinds.iter().any(|kinds| kinds.len() == 1 && kinds.iter().flatten().any(|features| !features.is_empty()))
}

fn best_tie(rows: &[(&Shown, bool)], column: Option<u64>) -> Option<Tie> {
    let sizes = [false, true].map(|side| rows.iter().filter(|(_, value)| *value == side).count());
    let mut counts: HashMap<Feature, [usize; 2]> = HashMap::new();
    for (shown, value) in rows {
        let features = shown.features.keys().filter(|(slot, _)| column.is_none() || *slot == column);
        features.for_each(|feature| counts.entry(*feature).or_default()[usize::from(*value)] += 1);
    }
    // Any record has some word of its own, so one record alone proves nothing unless the rest are marked too.
    let others_are_alike = |side: bool| {
        let others: Vec<_> = rows.iter().filter(|(_, value)| *value != side).copied().collect();
        rows.len() == 2 || others.len() > 1 && others.iter().all(|(shown, _)| shown.blocks == others[0].0.blocks)
    };
    let may_stand_alone =
        [false, true].map(|side| column.is_some() || sizes[usize::from(side)] == 1 && others_are_alike(side));
    let ties = counts.iter().filter(|(_, count)| count[0] + count[1] < rows.len()).flat_map(|(feature, count)| {
        let sides = [false, true]
            .into_iter()
            .filter(move |side| count[usize::from(*side)] > 1 || may_stand_alone[usize::from(*side)]);
        sides.map(move |side| {
            let (own, other) = (usize::from(side), usize::from(!side));
            Tie { feature: *feature, side, odd: sizes[own] - count[own] + count[other] }
        })
    });
    ties.min_by_key(|tie| (tie.odd, tie.feature))
}

pub fn check_booleans(
    index: &Index,
    layout: Layout,
    table: &mut Table,
    homes: &[Option<Home>],
    findings: &mut Findings,
) {
    let leaves = || table.rows.iter().flat_map(|row| &row.leaves);
    let fields: BTreeSet<usize> = leaves().filter(|leaf| leaf.value.is_boolean()).map(|leaf| leaf.field).collect();
    if fields.is_empty() {
        return;
    }
    let explained = leaves().filter_map(|leaf| leaf.hit).flat_map(|hit| hit.words()).collect();
    let shown: Vec<Option<Shown>> =
        homes.iter().map(|home| Some(shown_by(index, layout, home.as_ref()?, &explained))).collect();
    let labels = homes
        .iter()
        .flatten()
        .next()
        .and_then(|home| home.record.list)
        .map_or(&[][..], |list| &index.lists[list].columns);
    for field in fields {
        let name = &table.labels[field].words;
        let column = labels
            .iter()
            .find(|label| crate::words::canonical(label) == *name)
            .map(digest)
            .filter(|_| layout != Layout::Column);
        let of_rows = table.rows.iter_mut().zip(homes).zip(&shown).filter_map(|((row, home), shown)| {
            let leaf = row.leaves.iter_mut().find(|leaf| leaf.field == field)?;
            Some((leaf.value.as_bool()?, leaf, home.as_ref()?, shown.as_ref()?))
        });
        let of_rows: Vec<_> = of_rows.collect();
        let rows: Vec<(&Shown, bool)> = of_rows.iter().map(|(value, .., shown)| (*shown, *value)).collect();
        let box_in =
            |shown: &Shown, slot: u64| shown.boxes.iter().find(|found| found.0 == slot).map(|found| (found.1, found.2));
        // Boxes that are all empty may only be there for choosing rows.
        let is_used = |slot: &u64| {
            column.map_or_else(
                || rows.iter().any(|(shown, _)| box_in(shown, *slot).is_some_and(|on| on.0)),
                |column| column == *slot,
            )
        };
        let odd_boxes = |slot: &u64| {
            rows.iter().filter(|(shown, value)| box_in(shown, *slot).map(|on| on.0) != Some(*value)).count()
        };
        let slots = rows.first().into_iter().flat_map(|(shown, _)| &shown.boxes).map(|found| found.0);
        let tie = best_tie(&rows, column);
        let is_better = |slot: &u64| {
            column.is_some()
                || tie.as_ref().is_none_or(|tie| odd_boxes(slot) <= tie.odd || odd_boxes(slot) == rows.len())
        };
        let boxes = slots.filter(is_used).min_by_key(odd_boxes).filter(is_better);
        let is_uniform =
            rows.len() > 1 && rows.iter().all(|(_, value)| *value == rows[0].1) && are_alike(&rows, column);
        let tie = tie.filter(|tie| !is_uniform && tie.odd * 3 <= rows.len());
        for (value, leaf, home, shown) in of_rows {
            let found = match (boxes, &tie) {
                (Some(slot), _) => box_in(shown, slot).map(|(on, at)| (on == value, at)),
                (None, Some(Tie { feature, side, .. })) => {
                    let at = shown.features.get(feature);
                    let in_column = || {
                        home.record
                            .cells(index)
                            .find(|cell| feature.0.is_some() && slot_of(index, cell, layout) == feature.0)
                    };
                    Some((
                        at.is_some() == (value == *side),
                        at.copied().or_else(|| Some(in_column()?.words.start)).unwrap_or(home.anchor.at),
                    ))
                }
                (None, None) => is_uniform.then_some((true, home.anchor.at)),
            };
            findings.judge_boolean(index, leaf, found, Some(home));
        }
    }
}

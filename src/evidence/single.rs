//! Checking the values that are in no list: each is shown, by its own label, and no two come from rival records.

use super::findings::Findings;
use super::index::{Hit, Index};
use super::output::{Leaf, Table};
use super::records::{Home, Record, are_rivals, is_whole};
use crate::words::canonical;

const MOST_TRIED: usize = 40;

/// The wording of a field's name, as a page would write it.
pub fn label_of(field: &str) -> String {
    let mut previous = ' ';
    let letters = field.rsplit('/').next().unwrap_or_default().chars().flat_map(|letter| {
        let begins_word = letter.is_uppercase() && std::mem::replace(&mut previous, letter).is_lowercase();
        previous = letter;
        begins_word.then_some(' ').into_iter().chain([letter])
    });
    canonical(&letters.collect::<String>())
}

/// What the page has by each label that is the field's name: the rest of its row or line, its column, or the next line.
fn labelled(index: &Index, field: &str) -> Vec<(Record, Hit)> {
    let name = label_of(field).into();
    let probe = index.probe(&name);
    let beside = |label: Hit| {
        let (cell, line) = (index.cell_at(label.at), index.line_at(label.at));
        let is_all = cell.words == label.words();
        let has_colon = || cell.text.split_once([':', '：']).is_some_and(|(start, _)| canonical(start) == name);
        if label.at != cell.words.start
            || line.is_loose
            || !(is_all || has_colon())
            || line.table.is_none() && !cell.links.is_empty()
        {
            return None;
        }
        let is_alone = is_all && line.cells.end == index.cell_of_word[label.at] + 1;
        let record = match line.table {
            Some(table) if line.record.is_none() && line.width > 1 => {
                Record { lines: index.lists[table].lines.clone(), column: Some(cell.column?), list: Some(table) }
            }
            _ if line.is_heading && is_alone => {
                Record { lines: index.units[line.section?].lines.clone(), column: None, list: None }
            }
            _ => Record { lines: cell.line..cell.line + 1 + usize::from(is_alone), column: None, list: None },
        };
        Some((record, label))
    };
    index.find(&probe, index.everywhere()).rev().take(MOST_TRIED).filter_map(beside).collect()
}

fn places_of(index: &Index, leaf: &Leaf) -> Vec<Hit> {
    let mut hits: Vec<Hit> = index.find(&leaf.probe, index.everywhere()).rev().take(MOST_TRIED).collect();
    if hits.iter().any(|hit| !index.line_at(hit.at).is_loose) {
        hits.retain(|hit| !index.line_at(hit.at).is_loose);
    }
    hits.sort_by_key(|hit| !is_whole(index, leaf, *hit));
    hits
}

pub fn check_single(index: &Index, table: &mut Table, findings: &mut Findings) {
    let Table { fields, rows } = table;
    let leaves = &mut rows[0].leaves;
    let mut places: Vec<Vec<Hit>> = Vec::new();
    for (at, leaf) in leaves.iter().enumerate() {
        let (labels, anywhere) = (labelled(index, &fields[leaf.field]), places_of(index, leaf));
        let beside: Vec<Hit> = labels.iter().flat_map(|(record, _)| record.find(index, leaf)).collect();
        // A word like the field's name may be no label. It is one if a like value, or another field's, stands by it.
        let is_label = |(record, label): &&(Record, Hit)| {
            let list = |hit: Hit| {
                index.line_at(hit.at).table.or(index.line_at(hit.at).record.map(|unit| index.units[unit].list))
            };
            let has_number =
                || record.cells(index).any(|cell| cell.words.clone().any(|at| index.is_number[index.words[at]]));
            let mut others = leaves.iter().enumerate().filter(|(other, _)| *other != at).take(MOST_TRIED);
            list(*label).is_some() && anywhere.iter().any(|hit| list(*hit) == list(*label))
                || leaf.value.is_number() && record.lines.len() < 3 && has_number()
                || others.any(|(_, other)| record.find(index, other).iter().any(|hit| is_whole(index, other, *hit)))
        };
        match labels.iter().find(is_label).filter(|_| beside.is_empty() && leaf.is_spelled()) {
            Some((record, anchor)) => {
                findings.misplaced(
                    index,
                    leaf,
                    &Home { record: record.clone(), anchor: *anchor, is_taken: false },
                    &[],
                    true,
                );
                places.push(Vec::new());
            }
            None if anywhere.is_empty() && leaf.is_spelled() => {
                findings.unseen(leaf);
                places.push(Vec::new());
            }
            None => places.push(if beside.is_empty() { anywhere } else { beside }),
        }
    }
    let agree = |one: Hit, other: Hit| !are_rivals(index, one, other);
    let fitting = |anchor: &Hit| places.iter().filter(|hits| hits.iter().any(|hit| agree(*anchor, *hit))).count();
    let shown = leaves.iter().zip(&places).filter(|(_, hits)| !hits.is_empty());
    let anchors =
        shown.min_by_key(|(leaf, hits)| (!leaf.value.is_string(), hits.len() > 3)).map_or(&[][..], |(_, hits)| hits);
    let anchor = anchors.iter().rev().max_by_key(|anchor| fitting(anchor)).copied();
    let home = anchor.map(|anchor| {
        let (line, cell) = (index.line_at(anchor.at), index.cell_at(anchor.at));
        let lines =
            line.record.or(line.section).map_or(cell.line..cell.line + 1, |unit| index.units[unit].lines.clone());
        Home { record: Record { lines, column: None, list: None }, anchor, is_taken: false }
    });
    let mut chosen: Vec<Hit> = Vec::new();
    for (leaf, hits) in leaves.iter_mut().zip(&places) {
        if let Some(value) = leaf.value.as_bool() {
            let found = shown_as(index, &fields[leaf.field]).map(|(on, at)| (on == value, at));
            findings.judge_boolean(index, leaf, found, None);
        } else if let Some(home) = home.as_ref().filter(|_| !hits.is_empty()) {
            let others = || chosen.iter().take(MOST_TRIED).chain([&home.anchor]);
            let fit = hits.iter().filter(|hit| others().all(|other| agree(*other, **hit)));
            leaf.hit = fit.min_by_key(|hit| others().any(|other| other != *hit && other.overlaps(**hit))).copied();
            chosen.extend(leaf.hit);
            if leaf.hit.is_none() {
                findings.misplaced(index, leaf, home, &[], true);
            }
        }
    }
}

/// The state of the box that has the field's name, or true if that name is all that a block of text says.
fn shown_as(index: &Index, field: &str) -> Option<(bool, usize)> {
    let name = label_of(field);
    let named = index.cells.iter().rev().filter(|cell| cell.names.iter().any(|own| own.contains(&name)));
    let beside = || labelled(index, field).into_iter().flat_map(|(record, _)| record.cells(index).collect::<Vec<_>>());
    let state = |cell: &super::index::Cell| Some((cell.checked?, cell.words.start));
    named.filter_map(state).next().or_else(|| beside().find_map(state)).or_else(|| {
        let is_statement = |(_, label): &(Record, Hit)| {
            let (line, cell) = (index.line_at(label.at), index.cell_at(label.at));
            line.record.is_none()
                && line.table.is_none()
                && !line.is_heading
                && cell.names.is_empty()
                && cell.text.ends_with(char::is_alphabetic)
                && cell.words == label.words()
                && index
                    .cells
                    .get(index.cell_of_word[label.at] + 1)
                    .is_none_or(|next| next.words.len() > 1 || next.text.is_empty() || !next.names.is_empty())
        };
        labelled(index, field).into_iter().find(is_statement).map(|(_, label)| (true, label.at))
    })
}

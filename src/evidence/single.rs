//! Checking the values that are in no list: each is shown, by its own label, and no two come from rival records.

use std::collections::HashSet;
use std::ops::Range;

use super::findings::Findings;
use super::index::{Cell, Hit, Index};
use super::output::{Label, Leaf, Table};
use super::records::{Home, Record, are_rivals, is_whole};
use crate::words::canonical;

const MOST_TRIED: usize = 40;

/// What the page has by each place of a field's label: the rest of its row or line, its column, or the next line.
fn labelled(index: &Index, label: &Label) -> Vec<(Record, Hit)> {
    let name = label.words.as_str().into();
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
        let tile = line.record.map(|unit| &index.units[unit].lines).filter(|tile| tile.len() == 2);
        let record = match line.table {
            Some(table) if line.record.is_none() && line.width > 1 => {
                Record { lines: index.lists[table].lines.clone(), column: Some(cell.column?), list: Some(table) }
            }
            // A tile may have its figure above its label.
            None if let Some(tile) = tile.filter(|_| is_alone) => {
                Record { lines: tile.clone(), column: None, list: None }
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

/// Whether a code such as "KT-200" is only the beginning of the page's "KT-200-B".
fn is_cut(index: &Index, leaf: &Leaf, hit: Hit) -> bool {
    let Some(code) = leaf.value.as_str().filter(|text| !text.contains(' ') && text.contains(char::is_numeric)) else {
        return false;
    };
    let text = &index.cell_at(hit.at).text;
    let goes_on = |(at, _): (usize, &str)| {
        text[at + code.len()..].strip_prefix(['-', '_']).is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    };
    text.contains(code) && text.match_indices(code).all(goes_on)
}

/// The words of the sections that are headed by the name of the object that a field is in.
fn sections_for(index: &Index, field: &str) -> Vec<Range<usize>> {
    let Some((outer, _)) = field.rsplit_once('/').filter(|(outer, _)| !outer.is_empty()) else { return Vec::new() };
    let headed =
        labelled(index, &Label::of(outer, &[])).into_iter().filter(|(_, hit)| index.line_at(hit.at).is_heading);
    headed.map(|(record, _)| index.words_of(&record.lines)).collect()
}

pub fn check_single(index: &Index, table: &mut Table, findings: &mut Findings) {
    let Table { labels: names, rows, fields } = table;
    let leaves = &mut rows[0].leaves;
    let mut places: Vec<Vec<Hit>> = Vec::new();
    // Tiles are built like the records of a list, but each has another label.
    let mut has_own_tile = Vec::new();
    for (at, leaf) in leaves.iter().enumerate() {
        let (mut labels, mut anywhere) = (labelled(index, &names[leaf.field]), places_of(index, leaf));
        let sections = sections_for(index, &fields[leaf.field]);
        let is_in_section = |(_, label): &(Record, Hit)| sections.iter().any(|words| words.contains(&label.at));
        let has_section = labels.iter().any(is_in_section);
        labels.retain(|label| !has_section || is_in_section(label));
        let sheets: HashSet<usize> = labels.iter().map(|(record, _)| record.sheet(index)).collect();
        let is_tile =
            |(record, label): &(Record, Hit)| index.cell_at(label.at).words == label.words() && record.lines.len() == 2;
        has_own_tile.push(!labels.is_empty() && sheets.len() == labels.len() && labels.iter().all(is_tile));
        let mut beside: Vec<Hit> = labels.iter().flat_map(|(record, _)| record.find(index, leaf)).collect();
        [&mut beside, &mut anywhere].into_iter().for_each(|hits| hits.retain(|hit| !is_cut(index, leaf, *hit)));
        // A word like the field's name may be no label. It is one if a like value, or another field's, stands by it.
        let is_label = |(record, label): &&(Record, Hit)| {
            let list = |hit: Hit| {
                index.line_at(hit.at).table.or(index.line_at(hit.at).record.map(|unit| index.units[unit].list))
            };
            let has_number =
                || record.cells(index).any(|cell| cell.words.clone().any(|at| index.is_number[index.words[at]]));
            let mut others = leaves.iter().enumerate().filter(|(other, _)| *other != at).take(MOST_TRIED);
            let is_blank = |cell: &Cell| !cell.text.is_empty() && !cell.text.contains(char::is_alphanumeric);
            if leaf.value.is_null() {
                return record.lines.len() < 3 && record.column.is_none() && has_number();
            }
            names[leaf.field].is_declared
                || has_section
                || record.cells(index).count() == 2 && record.cells(index).any(is_blank)
                || list(*label).is_some() && anywhere.iter().any(|hit| list(*hit) == list(*label))
                || leaf.value.is_number() && record.lines.len() < 3 && has_number()
                || others.any(|(_, other)| record.find(index, other).iter().any(|hit| is_whole(index, other, *hit)))
        };
        match labels.iter().find(is_label).filter(|_| beside.is_empty() && (leaf.is_spelled() || leaf.value.is_null()))
        {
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
    for ((leaf, hits), has_own_tile) in leaves.iter_mut().zip(&places).zip(has_own_tile) {
        if let Some(value) = leaf.value.as_bool() {
            let found = shown_as(index, &names[leaf.field]).map(|(on, at)| (on == value, at));
            findings.judge_boolean(index, leaf, found, None);
        } else if let Some(home) = home.as_ref().filter(|_| !hits.is_empty()) {
            let others = || chosen.iter().take(MOST_TRIED).chain([&home.anchor]);
            let fit = hits.iter().filter(|hit| has_own_tile || others().all(|other| agree(*other, **hit)));
            leaf.hit = fit.min_by_key(|hit| others().any(|other| other != *hit && other.overlaps(**hit))).copied();
            chosen.extend(leaf.hit);
            if leaf.hit.is_none() {
                findings.misplaced(index, leaf, home, &[], true);
            }
        }
    }
}

/// The state of the box that has the field's name, or true if that name is all that a block of text says.
fn shown_as(index: &Index, field: &Label) -> Option<(bool, usize)> {
    let name = &field.words;
    let named = index.cells.iter().rev().filter(|cell| cell.names.iter().any(|own| own.contains(name)));
    let beside = || labelled(index, field).into_iter().flat_map(|(record, _)| record.cells(index).collect::<Vec<_>>());
    let state = |cell: &Cell| Some((cell.checked?, cell.words.start));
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

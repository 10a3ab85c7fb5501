//! Checking that each value of a row is in its record, and in the place that its field has in the other rows.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::findings::Findings;
use super::index::digest;
use super::index::{Cell, Hit, Index, Key};
use super::output::{Leaf, Row, Table};
use super::records::{Home, Layout, Record, are_rivals, is_whole};

const MOST_DETAIL_PAGES: usize = 12;
const NUMBER: usize = usize::MAX;

/// What at least half of the rows have, if they are several. Of two such, the first.
fn usual<T: Copy + Eq + Hash>(rows: impl Iterator<Item = Vec<T>>) -> Option<T> {
    let (mut counts, mut total) = (indexmap::IndexMap::new(), 0);
    for row in rows.filter(|row| !row.is_empty()) {
        total += 1;
        row.into_iter()
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .for_each(|one| *counts.entry(one).or_insert(0) += 1);
    }
    let (most, count) = counts.into_iter().rev().max_by_key(|(_, count)| *count)?;
    (count * 2 >= total).then_some(most)
}

/// The column that a cell is in, or in a table with a record for each column, its row.
pub fn slot_of(index: &Index, cell: &Cell, layout: Layout) -> Option<u64> {
    let line = &index.lines[cell.line];
    let table = &index.lists[line.table?];
    if layout == Layout::Column {
        return Some(digest(cell.line - table.lines.start));
    }
    let label = table.columns.get(cell.column?).filter(|label| !label.is_empty());
    Some(label.map_or_else(|| digest(cell.column), digest))
}

/// The words before and after a place. Any number is like any other, and a cell's end has no word after it.
fn neighbours(index: &Index, hit: Hit) -> [Option<usize>; 2] {
    let word = |at: usize| if index.is_number[index.words[at]] { NUMBER } else { index.words[at] };
    let (cell, end) = (index.cell_at(hit.at), hit.words().end);
    let follows_label = index.line_at(hit.at).table.is_none() && hit.at > 0;
    [(hit.at > cell.words.start || follows_label).then(|| word(hit.at - 1)), (end < cell.words.end).then(|| word(end))]
}

/// Whether a place has a text with the very same case and signs.
fn is_verbatim(index: &Index, leaf: &Leaf, hit: Hit) -> bool {
    leaf.value.as_str().is_some_and(|text| index.cell_at(hit.at).text.contains(text.trim()))
}

/// Where a field's values usually stand.
#[derive(Default)]
struct Custom {
    is_in_record: bool,
    slot: Option<Option<u64>>,
    neighbours: [Option<Option<usize>>; 2],
    is_whole: bool,
    is_verbatim: bool,
    is_link: Option<bool>,
}

impl Custom {
    fn likeness(&self, index: &Index, hit: Hit) -> usize {
        self.neighbours.iter().zip(neighbours(index, hit)).filter(|(usual, own)| **usual == Some(*own)).count()
    }
}

pub struct Fields<'a> {
    pub index: &'a Index,
    pub layout: Layout,
    pub key: usize,
}

impl Fields<'_> {
    fn in_record(&self, home: &Home, leaf: &Leaf) -> Vec<Hit> {
        let mut hits = home.record.find(self.index, leaf);
        if matches!(self.layout, Layout::Section(_) | Layout::Page) {
            hits.retain(|hit| !are_rivals(self.index, home.anchor, *hit));
        }
        hits
    }

    /// In a heading, a caption or a group's row that the record stands under.
    fn above(&self, home: &Home, leaf: &Leaf) -> Vec<Hit> {
        let index = self.index;
        let lines = std::iter::successors(index.lines[home.record.lines.start].above, |line| index.lines[*line].above);
        lines.flat_map(|line| index.find(&leaf.probe, index.words_of(&(line..line + 1))).take(4)).collect()
    }

    /// The pages that are about a row: those that its record links to, and those that have its key outside any list.
    fn detail_pages(&self, home: &Home, row: &Row) -> Vec<usize> {
        let index = self.index;
        let is_address =
            |hit: &&Hit| index.cell_at(hit.at).line + 1 == index.sheet_lines[index.line_at(hit.at).sheet].end;
        let links = home.record.cells(index).flat_map(|cell| &cell.links);
        let linked = links
            .filter_map(|url| index.readings.get(&Key::link(url)))
            .filter(|hits| hits.len() <= 2 * MOST_DETAIL_PAGES);
        let keys = row.leaves.iter().filter(|leaf| leaf.field == self.key && leaf.value.is_string());
        let named = keys.flat_map(|leaf| index.find(&leaf.probe, index.everywhere()).rev().take(100)).filter(|hit| {
            let line = index.line_at(hit.at);
            !line.is_loose && line.record.is_none() && (line.is_heading || index.cell_at(hit.at).links.is_empty())
        });
        let sheets = linked.flatten().filter(is_address).copied().chain(named).map(|hit| index.line_at(hit.at).sheet);
        let mut seen = HashSet::from([home.record.sheet(index)]);
        sheets.filter(|sheet| seen.insert(*sheet)).take(MOST_DETAIL_PAGES).collect()
    }

    /// On such a page, but not in the list itself, which may still be showing there.
    fn on_detail_page(&self, home: &Home, pages: &[usize], leaf: &Leaf) -> Vec<Hit> {
        let index = self.index;
        let own = &index.sheet_lines[home.record.sheet(index)];
        let was_listed = |hit: &Hit| {
            let (line, text) = (index.line_at(hit.at), &index.cell_at(hit.at).text);
            let is_same =
                |other: Hit| index.line_at(other.at).record.is_some() && index.cell_at(other.at).text == *text;
            line.record.is_some() && index.find(&leaf.probe, index.words_of(own)).take(20).any(is_same)
        };
        let hits =
            pages.iter().flat_map(|page| index.find(&leaf.probe, index.words_of(&index.sheet_lines[*page])).take(20));
        hits.filter(|hit| !was_listed(hit)).collect()
    }

    /// The cell of an earlier row that reaches down into this one.
    fn spanning(&self, home: &Home, slot: u64) -> Option<Record> {
        let (index, start) = (self.index, home.record.lines.start);
        let table = &index.lists[index.lines[start].table.filter(|_| self.layout == Layout::Record(0))?];
        let in_slot = |line: usize| {
            index.cells_of(&(line..line + 1)).iter().find(|cell| slot_of(index, cell, self.layout) == Some(slot))
        };
        let cell = (table.lines.start..=start).rev().take(500).find_map(in_slot).filter(|cell| cell.line != start)?;
        Some(Record { lines: cell.line..cell.line + 1, column: cell.column, list: None })
    }

    pub fn check(&self, table: &mut Table, homes: &[Option<Home>], findings: &mut Findings) {
        let index = self.index;
        let of_row = |(row, home): (&Row, &Option<Home>)| {
            row.leaves.iter().map(|leaf| home.as_ref().map_or(Vec::new(), |home| self.in_record(home, leaf))).collect()
        };
        let mut hits: Vec<Vec<Vec<Hit>>> = table.rows.iter().zip(homes).map(of_row).collect();
        let mut shares = vec![(0, 0, HashSet::new()); table.fields.len()];
        for (leaf, hits) in table.rows.iter().flat_map(|row| &row.leaves).zip(hits.iter().flatten()) {
            let (found, all, values) = &mut shares[leaf.field];
            if leaf.is_spelled() {
                (*found, *all) = (*found + usize::from(!hits.is_empty()), *all + 1);
                values.insert(leaf.value);
            }
        }
        for ((row, home), hits) in table.rows.iter().zip(homes).zip(&mut hits) {
            let Some(home) = home else { continue };
            let pages = std::cell::LazyCell::new(|| self.detail_pages(home, row));
            for (leaf, hits) in row.leaves.iter().zip(hits).filter(|(leaf, _)| leaf.is_spelled()) {
                let (found, all, values) = &shares[leaf.field];
                if found * 2 <= *all && (hits.is_empty() || found < all) {
                    hits.extend(self.above(home, leaf));
                    hits.extend(self.on_detail_page(home, &pages, leaf));
                }
                // What all rows share may be said once for the whole page.
                if hits.is_empty() && values.len() == 1 && *found == 0 && *all > 1 {
                    let page = index.words_of(&index.sheet_lines[home.record.sheet(index)]);
                    let is_apart = |hit: &Hit| {
                        index.line_at(hit.at).record.is_none_or(|unit| Some(index.units[unit].list) != home.record.list)
                    };
                    hits.extend(index.find(&leaf.probe, page).take(20).find(is_apart));
                }
            }
        }
        let mut by_field: Vec<Vec<(&Leaf, &[Hit])>> = vec![Vec::new(); table.fields.len()];
        for (leaf, hits) in table.rows.iter().flat_map(|row| &row.leaves).zip(hits.iter().flatten()) {
            by_field[leaf.field].push((leaf, hits));
        }
        let customs: Vec<Custom> = by_field
            .iter()
            .zip(&shares)
            .map(|(leaves, (found, all, _))| self.custom_of(leaves, found * 2 > *all))
            .collect();
        let order = usual_order(&table.rows, &hits, &customs, |hit| slot_of(index, index.cell_at(hit.at), self.layout));
        for ((row, home), hits) in table.rows.iter_mut().zip(homes).zip(hits) {
            match home {
                Some(home) => self.check_row(row, home, hits, &customs, &order, findings),
                None => row.leaves.iter_mut().for_each(|leaf| findings.check_alone(index, leaf, hits.len() > 1)),
            }
        }
    }

    fn custom_of(&self, leaves: &[(&Leaf, &[Hit])], is_in_record: bool) -> Custom {
        let index = self.index;
        let slot_at = |hit: &Hit| slot_of(index, index.cell_at(hit.at), self.layout);
        let is_exact = |leaf: &Leaf, hit: &Hit| leaf.probe.exact.binary_search(hit).is_ok();
        // A column that holds just the value is its own, though another has it among other words.
        let slots = |(leaf, hits): &(&Leaf, &[Hit])| {
            let has_own_cell = hits.iter().any(|hit| is_exact(leaf, hit));
            hits.iter().filter(|hit| !has_own_cell || is_exact(leaf, hit)).map(slot_at).collect()
        };
        let slot = usual(leaves.iter().map(slots));
        let placed = || {
            leaves
                .iter()
                .map(|(leaf, hits)| (*leaf, hits.iter().filter(|hit| slot.is_none_or(|slot| slot_at(hit) == slot))))
        };
        let side =
            |side: usize| usual(placed().map(|(_, hits)| hits.map(|hit| neighbours(index, *hit)[side]).collect()));
        let is_several = leaves.len() > 1 && !leaves[0].0.is_repeated;
        let is_usual = |holds: fn(&Index, &Leaf, Hit) -> bool| {
            let count = placed().filter(|(leaf, hits)| hits.clone().any(|hit| holds(index, leaf, *hit))).count();
            is_several && count > 1 && count * 3 >= leaves.len() * 2
        };
        Custom {
            is_in_record,
            slot,
            neighbours: if is_several { [side(0), side(1)] } else { [None; 2] },
            is_link: usual(placed().map(|(_, hits)| hits.map(|hit| hit.len == 0).collect())),
            is_whole: is_usual(is_whole),
            is_verbatim: is_usual(is_verbatim),
        }
    }

    /// Another number near `hit` that stands just as this field's do in the other rows.
    fn likelier_number(&self, home: &Home, custom: &Custom, hit: Hit) -> Option<Hit> {
        let (index, known) = (self.index, custom.neighbours.iter().flatten().count());
        let is_telling = custom.neighbours.iter().flatten().flatten().any(|word| *word != NUMBER);
        if !is_telling || custom.likeness(index, hit) == known {
            return None;
        }
        let line = index.line_at(hit.at);
        let lines = if custom.is_in_record { &home.record.lines } else { &index.sheet_lines[line.sheet] };
        let slot = slot_of(index, index.cell_at(hit.at), self.layout);
        let numbers = index
            .words_of(lines)
            .take(5000)
            .filter(|at| index.is_number[index.words[*at]])
            .map(|at| Hit { at, len: 1 });
        numbers.filter(|other| !other.overlaps(hit)).find(|other| {
            let cell = index.cell_at(other.at);
            custom.likeness(index, *other) == known
                && slot_of(index, cell, self.layout) == slot
                && home.record.column.is_none_or(|column| cell.column == Some(column))
        })
    }

    fn check_row(
        &self,
        row: &mut Row,
        home: &Home,
        hits: Vec<Vec<Hit>>,
        customs: &[Custom],
        order: &Order,
        findings: &mut Findings,
    ) {
        let (index, mut chosen) = (self.index, Vec::<(usize, Hit)>::new());
        let mut leaves: Vec<(&mut Leaf, Vec<Hit>)> = row.leaves.iter_mut().zip(hits).collect();
        // A value with one place gets it before one that has a choice.
        leaves.sort_by_key(|(_, hits)| hits.len());
        for (leaf, mut hits) in leaves {
            let custom = &customs[leaf.field];
            let in_slot = |cell: &Cell| custom.slot.is_none_or(|slot| slot_of(index, cell, self.layout) == slot);
            let own: Vec<&Cell> = custom
                .slot
                .flatten()
                .map_or(Vec::new(), |_| home.record.cells(index).filter(|cell| in_slot(cell)).collect());
            let is_only_number =
                |cell: &&Cell| cell.words.len() < 3 && cell.words.clone().any(|at| index.is_number[index.words[at]]);
            let is_left_out = leaf.value.is_null() && custom.is_in_record && own.iter().any(is_only_number);
            if !leaf.is_spelled() && !is_left_out {
                continue;
            }
            let spanning = custom.slot.flatten().filter(|_| own.is_empty()).and_then(|slot| self.spanning(home, slot));
            hits.extend(spanning.iter().flat_map(|cell| cell.find(index, leaf)));
            // Only their case tells a name "Dilek" from a login "dilek".
            if custom.is_verbatim && hits.iter().any(|hit| hit.len > 0 && is_verbatim(index, leaf, *hit)) {
                hits.retain(|hit| hit.len == 0 || is_verbatim(index, leaf, *hit));
            }
            // A column may go by another label, or a record may be built otherwise, on another page.
            let has_slot = !own.is_empty() || spanning.is_some();
            hits.retain(|hit| !has_slot || in_slot(index.cell_at(hit.at)));
            hits.retain(|hit| {
                !custom.is_whole || hit.len == 0 || is_whole(index, leaf, *hit) || !leaf.value.is_string()
            });
            hits.retain(|hit| custom.is_link.is_none_or(|is_link| is_link == (hit.len == 0)));
            let clashes = |hit: Hit, (field, other): &(usize, Hit)| match order.get(&(leaf.field, *field)) {
                Some(Relation::Before) => hit.words().end > other.at,
                Some(Relation::After) => other.words().end > hit.at,
                Some(Relation::Apart) => hit.overlaps(*other),
                None => false,
            };
            hits.retain(|hit| {
                hit.len == 0 || !chosen.iter().any(|earlier| earlier.1.len > 0 && clashes(*hit, earlier))
            });
            let best = hits.into_iter().rev().max_by_key(|hit| custom.likeness(index, *hit));
            let likelier =
                best.filter(|_| leaf.value.is_number()).and_then(|hit| self.likelier_number(home, custom, hit));
            leaf.hit = best.filter(|_| likelier.is_none());
            chosen.extend(leaf.hit.map(|hit| (leaf.field, hit)));
            if leaf.hit.is_none() {
                let instead = likelier.map(|hit| vec![index.cell_at(hit.at)]).unwrap_or(own);
                findings.misplaced(index, leaf, home, &instead, custom.is_in_record);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Relation {
    Before,
    After,
    /// In either order, but never in the same words.
    Apart,
}

type Order = HashMap<(usize, usize), Relation>;

/// How the fields that share a column, or have none, usually lie to each other.
fn usual_order(
    rows: &[Row],
    hits: &[Vec<Vec<Hit>>],
    customs: &[Custom],
    slot_at: impl Fn(Hit) -> Option<u64>,
) -> Order {
    let mut counts: HashMap<(usize, usize), [usize; 4]> = HashMap::new();
    for (row, hits) in rows.iter().zip(hits).take(200) {
        let leaves =
            || row.leaves.iter().zip(hits).filter(|(leaf, hits)| !leaf.is_repeated && !hits.is_empty()).take(40);
        for ((one, own), (other, others)) in leaves().flat_map(|one| leaves().map(move |other| (one, other))) {
            let [first, second] = [one, other].map(|leaf| &customs[leaf.field]);
            if one.field != other.field && first.slot == second.slot && first.is_in_record && second.is_in_record {
                // Another column may say the same.
                let in_slot = |hit: &&Hit| first.slot.flatten().is_none_or(|slot| slot_at(**hit) == Some(slot));
                let pairs = || {
                    own.iter()
                        .filter(in_slot)
                        .flat_map(|hit| others.iter().filter(in_slot).map(move |other| (*hit, *other)))
                };
                let before = pairs().any(|(hit, other)| hit.words().end <= other.at);
                let after = pairs().any(|(hit, other)| other.words().end <= hit.at);
                let count = counts.entry((one.field, other.field)).or_default();
                count
                    .iter_mut()
                    .zip([before, after, before || after, true])
                    .for_each(|(count, is)| *count += usize::from(is));
            }
        }
    }
    let relation = |(fields, [before, after, apart, all]): ((usize, usize), [usize; 4])| {
        let is_first = before > after || before == after && before < all && fields.0 < fields.1;
        let relation = match () {
            _ if apart * 2 < all => None,
            _ if before.min(after) == all => Some(Relation::Apart),
            _ => Some(if is_first { Relation::Before } else { Relation::After }),
        };
        relation.map(|relation| (fields, relation))
    };
    counts.into_iter().filter_map(relation).collect()
}

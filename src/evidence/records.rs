//! Finding the record of the page that each row of a list was read from.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::index::digest;
use super::index::{Cell, Hit, Index};
use super::output::{Leaf, Row, Table};

/// The places of one value that are tried, from where the last row was found, and again from the newest page.
const MOST_TRIED: usize = 24;
const SAMPLE: usize = 60;
const LONGEST_STRETCH: usize = 12;

/// What a record is on a page, the tightest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layout {
    /// A row, an item or a card, or with 1 the one around it.
    Record(usize),
    /// A column of a table.
    Column,
    /// A heading and what follows it.
    Section(usize),
    Line,
    /// The lines from one row's key to the next one's.
    Stretch,
    Page,
}

const LAYOUTS: [Layout; 8] = [
    Layout::Record(0),
    Layout::Column,
    Layout::Record(1),
    Layout::Line,
    Layout::Section(0),
    Layout::Section(1),
    Layout::Stretch,
    Layout::Page,
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Record {
    pub lines: Range<usize>,
    /// Only this column of those lines.
    pub column: Option<usize>,
    pub list: Option<usize>,
}

impl Record {
    pub fn cells<'a>(&self, index: &'a Index) -> impl Iterator<Item = &'a Cell> + use<'a> {
        let column = self.column;
        index.cells_of(&self.lines).iter().filter(move |cell| column.is_none() || cell.column == column)
    }

    pub fn find(&self, index: &Index, leaf: &Leaf) -> Vec<Hit> {
        let hits = index.find(&leaf.probe, index.words_of(&self.lines));
        hits.filter(|hit| self.column.is_none() || index.cell_at(hit.at).column == self.column)
            .take(MOST_TRIED)
            .collect()
    }

    pub fn text(&self, index: &Index, longest: usize) -> String {
        let texts: Vec<&str> =
            self.cells(index).map(|cell| &*cell.text).filter(|text| !text.is_empty()).take(40).collect();
        crate::text::clip(&texts.join(" · "), longest)
    }

    pub fn sheet(&self, index: &Index) -> usize {
        index.lines[self.lines.start].sheet
    }
}

/// A row's record, and the place of the value that it was found by.
#[derive(Clone)]
pub struct Home {
    pub record: Record,
    pub anchor: Hit,
    /// Whether an earlier row has this record too.
    pub is_taken: bool,
}

/// Whether two places lie in two records of one list, other than as the values of a list of labels and values.
pub fn are_rivals(index: &Index, one: Hit, other: Hit) -> bool {
    let chain = |unit: Option<usize>| std::iter::successors(unit, |unit| index.units[*unit].parent);
    let units = |hit: Hit| chain(index.line_at(hit.at).record).chain(chain(index.line_at(hit.at).section));
    let leads = |hit: Hit, unit: usize| {
        let mut cells = index.cells_of(&index.units[unit].lines).iter();
        cells.find(|cell| !cell.text.is_empty()).is_some_and(|first| first.words.start == hit.at)
    };
    let (lines, cells) = ([one, other].map(|hit| index.line_at(hit.at)), [one, other].map(|hit| index.cell_at(hit.at)));
    if let Some(table) = lines[0].table.filter(|_| lines[0].table == lines[1].table && cells[0].line != cells[1].line) {
        let is_label = |cell: &&Cell| cell.column == Some(0);
        return cells[0].column != cells[1].column
            && (!index.lists[table].columns.is_empty() || cells.iter().any(is_label));
    }
    units(one).any(|own| {
        let mut siblings = units(other).filter(|unit| *unit != own && index.units[*unit].list == index.units[own].list);
        siblings.any(|unit| leads(one, own) || leads(other, unit))
    })
}

pub struct Finder<'a> {
    index: &'a Index,
    /// The field that tells the rows apart best.
    pub key: usize,
    /// The lines that begin with a row's key.
    key_lines: BTreeSet<usize>,
}

impl<'a> Finder<'a> {
    pub fn new(index: &'a Index, table: &Table) -> Self {
        let mut values = vec![(HashSet::new(), 0, 0); table.fields.len()];
        for leaf in table.rows.iter().flat_map(|row| &row.leaves).filter(|leaf| !leaf.is_repeated) {
            let (distinct, worded, commonness) = &mut values[leaf.field];
            if leaf.probe.commonness > 0 && distinct.insert(leaf.value) {
                let is_name = |text: &str| text.contains(char::is_alphabetic) && !text.contains("://");
                *worded += usize::from(leaf.value.as_str().is_some_and(is_name));
                *commonness += leaf.probe.commonness;
            }
        }
        // The first field that is nearly as telling as any is the one that a reader would name a row by.
        let score = |(distinct, worded, _): &(HashSet<_>, usize, usize)| distinct.len() * 3 + worded;
        let best = values.iter().map(score).max().unwrap_or(0);
        let key = values.iter().position(|field| score(field) * 10 >= best * 9).unwrap_or(0);
        let keys = table.rows.iter().flat_map(|row| &row.leaves).filter(|leaf| leaf.field == key);
        let hits = keys.flat_map(|leaf| {
            let loose = index.find(&leaf.probe, index.everywhere()).rev();
            leaf.probe.exact.iter().rev().copied().take(MOST_TRIED).chain(loose.take(if leaf.probe.exact.is_empty() {
                MOST_TRIED
            } else {
                0
            }))
        });
        let leading = hits.filter(|hit| index.cell_at(hit.at).words.start == hit.at);
        Self { index, key, key_lines: leading.map(|hit| index.cell_at(hit.at).line).collect() }
    }

    fn record_at(&self, hit: Hit, layout: Layout) -> Option<Record> {
        let (index, cell) = (self.index, self.index.cell_at(hit.at));
        let (line, plain) = (&index.lines[cell.line], |lines| Record { lines, column: None, list: None });
        let unit = |innermost, depth| {
            let unit = std::iter::successors(innermost, |unit: &usize| index.units[*unit].parent).nth(depth)?;
            Some(Record { lines: index.units[unit].lines.clone(), column: None, list: Some(index.units[unit].list) })
        };
        let page = &index.sheet_lines[line.sheet];
        match layout {
            Layout::Page => Some(plain(page.clone())),
            _ if line.is_loose => None,
            Layout::Record(depth) => unit(line.record, depth),
            Layout::Section(depth) => unit(line.section, depth),
            Layout::Column => {
                let table = line.table?;
                Some(Record { lines: index.lists[table].lines.clone(), column: Some(cell.column?), list: Some(table) })
            }
            Layout::Line => Some(plain(cell.line..cell.line + 1)),
            Layout::Stretch => {
                let is_alike = |next: &&usize| index.lines[**next].shape == line.shape;
                let end = (cell.line + LONGEST_STRETCH).min(page.end);
                Some(plain(cell.line..*self.key_lines.range(cell.line + 1..end).find(is_alike).unwrap_or(&end)))
            }
        }
    }

    /// The records that a row may be from, each with how many of its values it shows.
    fn candidates(&self, row: &Row, layout: Layout, after: usize, is_one_of_many: bool) -> Vec<(usize, Home)> {
        let index = self.index;
        let key = row.leaves.iter().find(|leaf| leaf.field == self.key && leaf.probe.commonness > 0);
        let shown = row.leaves.iter().filter(|leaf| leaf.probe.commonness > 0);
        let rarest = shown.min_by_key(|leaf| leaf.probe.commonness).filter(|leaf| leaf.field != self.key);
        let exact = key.map_or(&[][..], |leaf| leaf.probe.exact);
        let ahead = &exact[exact.partition_point(|hit| hit.at < after)..];
        let mut hits: Vec<Hit> =
            exact.iter().rev().take(MOST_TRIED).chain(ahead.iter().take(MOST_TRIED)).copied().collect();
        for leaf in key.into_iter().chain(rarest.filter(|_| layout != Layout::Stretch)) {
            hits.extend(index.find(&leaf.probe, index.everywhere()).rev().take(MOST_TRIED));
            if leaf.probe.commonness > MOST_TRIED {
                hits.extend(index.find(&leaf.probe, after..index.words.len()).take(MOST_TRIED));
            }
        }
        let mut seen = HashSet::new();
        let homes = hits.into_iter().filter_map(|anchor| Some((self.record_at(anchor, layout)?, anchor)));
        let trusts_layout =
            matches!(layout, Layout::Record(_) | Layout::Column) || layout == Layout::Stretch && is_one_of_many;
        let scored = |(record, anchor): (Record, Hit)| {
            let is_shown = |leaf: &&Leaf| {
                record.find(index, leaf).iter().any(|hit| trusts_layout || !are_rivals(index, anchor, *hit))
            };
            (row.leaves.iter().filter(is_shown).count(), Home { record, anchor, is_taken: false })
        };
        let mut homes: Vec<_> = homes.filter(|(record, _)| seen.insert(record.clone())).collect();
        // Where a list has the very key, its other records are other things, whatever else they share with the row.
        let is_exact = |anchor: &Hit| exact.binary_search(anchor).is_ok();
        let with_key: HashSet<usize> =
            homes.iter().filter(|(_, anchor)| is_exact(anchor)).filter_map(|(record, _)| record.list).collect();
        homes.retain(|(record, anchor)| is_exact(anchor) || record.list.is_none_or(|list| !with_key.contains(&list)));
        homes.into_iter().map(scored).collect()
    }

    /// The best record for each row that no other has, by what it shows and then by the rows' liking for its list.
    fn assign(&self, rows: &[Row], layout: Layout) -> Vec<Option<(usize, Home)>> {
        let (index, mut after, mut liking) = (self.index, 0, HashMap::new());
        let group_of = |home: &Home| (home.record.list, home.record.sheet(index), index.line_at(home.anchor.at).shape);
        let candidates: Vec<Vec<(usize, Home)>> = rows
            .iter()
            .map(|row| {
                let mut found = self.candidates(row, layout, after, rows.len() > 2);
                let best = found.iter().map(|(shown, _)| *shown).max();
                found.retain(|(shown, _)| Some(*shown) == best);
                // A section that has the row's table in it shows the same values, and is not its record.
                let spans: Vec<Range<usize>> = found.iter().map(|(_, home)| home.record.lines.clone()).collect();
                let holds = |outer: &Range<usize>, inner: &Range<usize>| {
                    outer != inner && outer.contains(&inner.start) && inner.end <= outer.end
                };
                found.retain(|(_, home)| !spans.iter().any(|inner| holds(&home.record.lines, inner)));
                let ahead =
                    found.iter().map(|(_, home)| index.words_of(&home.record.lines)).filter(|at| at.start >= after);
                after = ahead.map(|words| words.end).min().unwrap_or(after);
                let groups: HashSet<_> = found.iter().map(|(_, home)| group_of(home)).collect();
                groups.into_iter().for_each(|group| *liking.entry(group).or_insert(0) += 1);
                found
            })
            .collect();
        let (mut taken, mut sheet_of_row) = (HashSet::new(), HashMap::new());
        let choose = |(row, found): (&Row, Vec<(usize, Home)>)| {
            let values = digest(row.leaves.iter().map(|leaf| leaf.value).collect::<Vec<_>>());
            // A page that was seen twice, or has a record in two lists, does not make that two records.
            let is_taken = |home: &Home| {
                let sheet = home.record.sheet(index);
                let first = sheet_of_row.get(&(&index.sheets[sheet].url, values));
                taken.contains(&home.record) || first.is_some_and(|first| *first != (sheet, home.record.list))
            };
            let is_key = |home: &Home| {
                let keys = row.leaves.iter().filter(|leaf| leaf.field == self.key);
                let mut hits =
                    keys.flat_map(|leaf| home.record.find(index, leaf).into_iter().map(move |hit| (leaf, hit)));
                hits.clone().next().map_or(0, |_| 1 + u8::from(hits.any(|(leaf, hit)| is_whole(index, leaf, hit))))
            };
            let ranked = found.into_iter().map(|(shown, home)| {
                let (is_taken, sheet) = (is_taken(&home), home.record.sheet(index));
                let rank = (is_key(&home), !is_taken, liking[&group_of(&home)], sheet, Reverse(home.anchor.at));
                (rank, shown, Home { is_taken, ..home })
            });
            let (_, shown, home) = ranked.max_by_key(|(rank, ..)| *rank)?;
            let sheet = home.record.sheet(index);
            taken.insert(home.record.clone());
            sheet_of_row.entry((&index.sheets[sheet].url, values)).or_insert((sheet, home.record.list));
            Some((shown, home))
        };
        rows.iter().zip(candidates).map(choose).collect()
    }

    /// A looser layout must explain clearly more, or it would only be excusing a few wrong values.
    pub fn homes(&self, rows: &[Row]) -> (Layout, Vec<Option<Home>>) {
        let (sample, mut best) = (&rows[..rows.len().min(SAMPLE)], (0, Layout::Line));
        let all = sample.iter().flat_map(|row| &row.leaves).filter(|leaf| leaf.probe.commonness > 0).count();
        for layout in LAYOUTS {
            let homes = self.assign(sample, layout).into_iter().flatten();
            let shown: usize = homes.filter(|(_, home)| !home.is_taken).map(|(shown, _)| shown).sum();
            if shown * 10 > best.0 * 11 && (best.0 == 0 || shown >= best.0 + sample.len().div_ceil(2).max(1)) {
                best = (shown, layout);
            }
            if best.0 == all {
                break;
            }
        }
        (best.1, self.assign(rows, best.1).into_iter().map(|found| Some(found?.1)).collect())
    }
}

/// Whether a value is all of its cell's text, or all of a control's name there.
pub fn is_whole(index: &Index, leaf: &Leaf, hit: Hit) -> bool {
    let cell = index.cell_at(hit.at);
    let fills =
        hit.at == cell.words.start && index.cell_at(hit.words().end.max(hit.at + 1) - 1).words.end == hit.words().end;
    fills
        || !cell.names.is_empty()
            && leaf.value.as_str().is_some_and(|text| cell.names.contains(&crate::words::canonical(text)))
}

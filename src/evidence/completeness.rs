//! Checking that a list has each record of its source once, over all its pages.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::findings::Findings;
use super::index::{Cell, Index, digest};
use super::output::{Leaf, Table};
use super::records::{Home, Layout, Record};
use super::totals::{CLOSING_ROWS, Sum, is_footer};
use crate::numbers::{in_ascii_digits, readings};
use crate::types::CheckName::Completeness;
use crate::words::canonical;

/// How far from a list, in lines, its pager or its total may stand.
const NEAR: usize = 4;
/// The words of a block that is a sentence.
const PROSE: usize = 10;
/// The characters beside the number of a count.
const LONGEST_COUNT: usize = 42;
const YEARS: std::ops::RangeInclusive<usize> = 1900..=2100;

pub struct Source<'a> {
    pub index: &'a Index,
    pub layout: Layout,
    pub name: &'a str,
    pub homes: &'a [Option<Home>],
}

fn whole_numbers(text: &str) -> Vec<usize> {
    let mut found = readings(text);
    found.retain(|reading| reading.value.fract() == 0.0 && reading.value >= 0.0);
    found.dedup_by_key(|reading| reading.bytes.clone());
    found.into_iter().map(|reading| reading.value as usize).collect()
}

/// The number in a few words that count something, as "58 contracts" and "Contracts (58)" do.
pub fn count_in(text: &str) -> Option<usize> {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"([0-9]{1,3}(?:[.,\s][0-9]{3})+|[0-9]+)";
        Regex::new(&format!(r"^{number} ?\p{{L}}[\p{{L}}\p{{M}} ]*\.?$|^[\p{{L}}\p{{M}} ]+\({number}\)$")).unwrap()
    });
    let text = in_ascii_digits(text.trim());
    let found = COUNT.captures(&text)?;
    let number = found.get(1).or(found.get(2))?.as_str();
    // A bound in the pattern would cost 10 MB, since each repeat has its own copy of all letters.
    if text.chars().count() - number.chars().count() > LONGEST_COUNT {
        return None;
    }
    whole_numbers(number).first().copied().filter(|count| !YEARS.contains(count))
}

/// The total in words such as "21–40 of 58", if the range is as long as the page's list.
fn total_after_range(text: &str, listed: usize) -> Option<usize> {
    let numbers = Some(whole_numbers(text)).filter(|numbers| numbers.len() == 3)?;
    let is_range = |pair: &[usize]| pair[0] + listed == pair[1] + 1;
    let (first, last) =
        (is_range(&numbers[..2]) && numbers[2] >= numbers[1], is_range(&numbers[1..]) && numbers[0] >= numbers[2]);
    first.then_some(numbers[2]).or(last.then_some(numbers[0]))
}

/// The total that words beside a page of `listed` records state.
pub fn stated_total(text: &str, listed: usize) -> Option<usize> {
    total_after_range(text, listed).or_else(|| count_in(text))
}

impl Source<'_> {
    pub fn check_once(&self, table: &Table, findings: &mut Findings) {
        let mut seen = HashSet::new();
        for (row, home) in table.rows.iter().zip(self.homes) {
            let is_repeat = !seen.insert(row.leaves.iter().map(|leaf| leaf.value).collect::<Vec<_>>());
            if let Some(home) = home.as_ref().filter(|home| home.is_taken && (is_repeat || row.leaves.len() > 1)) {
                let record = home.record.text(self.index, 80);
                findings.fail(
                    Completeness,
                    Some(&row.pointer),
                    format!("{} repeats the record {record:?}", row.pointer),
                );
            }
        }
    }

    /// The records on one page that are like those that rows came from.
    fn peers(&self, homes: &[&Home]) -> Vec<Record> {
        let index = self.index;
        let lists: BTreeSet<usize> = homes.iter().filter_map(|home| home.record.list).collect();
        let page = &index.sheet_lines[homes[0].record.sheet(index)];
        let key_column = index.cell_at(homes[0].anchor.at).column;
        match self.layout {
            Layout::Record(_) | Layout::Section(_) => {
                // Rows from several like tables are of one list that comes in groups.
                let labels: HashSet<_> =
                    lists.iter().map(|list| &index.lists[*list].columns).filter(|labels| !labels.is_empty()).collect();
                let tables = index.lines[page.clone()].iter().filter_map(|line| line.table);
                let groups =
                    tables.filter(|table| lists.len() > labels.len() && labels.contains(&index.lists[*table].columns));
                let lists: BTreeSet<usize> = lists.iter().copied().chain(groups).collect();
                let narrowest = homes.iter().map(|home| index.lines[home.record.lines.start].width).min().unwrap_or(0);
                let is_like = |record: &Record| {
                    let has_key =
                        |cell: &Cell| !cell.text.is_empty() && (key_column.is_none() || cell.column == key_column);
                    !record.lines.is_empty()
                        && index.lines[record.lines.start].width >= narrowest.min(2)
                        && record.cells(index).any(has_key)
                };
                let units = lists.iter().flat_map(|list| &index.lists[*list].units).map(|unit| &index.units[*unit]);
                units
                    .map(|unit| Record { lines: unit.lines.clone(), column: None, list: Some(unit.list) })
                    .filter(is_like)
                    .collect()
            }
            Layout::Column => {
                let keys = homes.iter().map(|home| (home.record.list, index.cell_at(home.anchor.at).line));
                let columns = keys.collect::<BTreeSet<_>>().into_iter().flat_map(|(list, line)| {
                    let cells = index
                        .cells_of(&(line..line + 1))
                        .iter()
                        .filter(|cell| cell.column > Some(0) && !cell.text.is_empty());
                    cells.filter_map(move |cell| {
                        Some(Record { lines: index.lists[list?].lines.clone(), column: cell.column, list })
                    })
                });
                columns.collect()
            }
            Layout::Line | Layout::Stretch => {
                let starts: BTreeSet<usize> = homes.iter().map(|home| home.record.lines.start).collect();
                let gaps = starts.iter().zip(starts.iter().skip(1)).map(|(one, next)| next - one);
                let length = gaps.min().unwrap_or(1);
                let shapes = |start: usize| {
                    index.lines[start..(start + length).min(page.end)]
                        .iter()
                        .map(|line| (line.shape, line.is_loose))
                        .collect::<Vec<_>>()
                };
                let known: HashSet<_> = starts.iter().map(|start| shapes(*start)).collect();
                let (first, last) = (*starts.first().unwrap_or(&0), *starts.last().unwrap_or(&0));
                let is_inside_row =
                    |line: usize| starts.range(..line).next_back().is_some_and(|start| line < start + length);
                let near = first.saturating_sub(length).max(page.start)..(last + length + 1).min(page.end);
                let found = near
                    .filter(|line| !starts.contains(line) && !is_inside_row(*line) && known.contains(&shapes(*line)));
                found
                    .map(|line| Record { lines: line..(line + length).min(page.end), column: None, list: None })
                    .collect()
            }
            Layout::Page => Vec::new(),
        }
    }

    /// The last number of a pager: controls beside the list that count up from one.
    fn last_page(&self, lines: &std::ops::Range<usize>, page: &std::ops::Range<usize>) -> Option<usize> {
        let beside = [
            page.start.max(lines.start.saturating_sub(3 * NEAR))..lines.start,
            lines.end..page.end.min(lines.end + 5 * NEAR),
        ];
        let last = |lines: &std::ops::Range<usize>| {
            let names = self.index.cells_of(lines).iter().flat_map(|cell| &cell.names);
            let numbers: Vec<usize> = names.filter_map(|name| name.trim().parse().ok()).collect();
            let is_pager =
                numbers.first().is_some_and(|first| *first <= 2) && numbers.is_sorted_by(|one, next| one < next);
            numbers.last().copied().filter(|_| is_pager)
        };
        beside.iter().filter_map(last).max()
    }

    /// Whether a record only heads the list or sums it up, whether or not its markup says so.
    fn is_no_item(&self, record: &Record, peers: &[Record], table: &Table) -> bool {
        let (index, cells) = (self.index, || record.cells(self.index).filter(|cell| !cell.text.is_empty()));
        let has_number = |record: &Record| record.cells(index).any(|cell| cell.text.contains(char::is_numeric));
        let names_fields =
            || cells().filter(|cell| table.labels.iter().any(|label| label.words == canonical(&cell.text)));
        // The sum of all the rows, or one of the few records after it.
        let is_closing = || {
            let closing = &peers[peers.len().saturating_sub(CLOSING_ROWS)..];
            let Some(place) = closing.iter().position(|other| other == record) else { return false };
            let sums: Vec<Sum> = (0..table.fields.len()).map(|field| Sum::of(&table.rows, field)).collect();
            let is_left_out = |other: &&Record| self.homes.iter().flatten().all(|home| home.record != **other);
            let cells = closing[..=place].iter().rev().take_while(is_left_out).flat_map(|other| other.cells(index));
            cells.flat_map(|cell| readings(&cell.text)).any(|shown| sums.iter().any(|sum| sum.is(shown.value, true)))
        };
        let repeats_header = record.list.is_some_and(|list| {
            let columns = &index.lists[list].columns;
            !columns.is_empty() && record.cells(index).map(|cell| &cell.text).eq(columns)
        });
        let is_header = || {
            let lacks_figures = peers.len() > 3 && !has_number(record) && peers[1..].iter().all(has_number);
            names_fields().count() >= cells().count().clamp(1, 2)
                || lacks_figures && cells().all(|cell| cell.links.is_empty())
        };
        // The parts of a card that stands alone look like a list of their own.
        let is_part = || match (&table.rows[..], self.homes) {
            ([row], [Some(home)]) => row
                .leaves
                .iter()
                .any(|leaf| !record.find(index, leaf).is_empty() && home.record.find(index, leaf).is_empty()),
            _ => false,
        };
        is_part()
            || is_footer(index, record)
            || peers.first() == Some(record) && is_header()
            || repeats_header
            || is_closing()
    }

    /// A row's own list of values, such as its tags, must have all the items of the page's.
    pub fn check_inner_lists(&self, table: &Table, findings: &mut Findings) {
        let index = self.index;
        for (row, home) in table.rows.iter().zip(self.homes).filter_map(|(row, home)| Some((row, home.as_ref()?))) {
            let unit_of = |leaf: &Leaf| index.line_at(leaf.hit?.at).record;
            let had: HashSet<usize> = row.leaves.iter().filter_map(unit_of).collect();
            let lists = row
                .leaves
                .iter()
                .filter(|leaf| leaf.is_repeated)
                .filter_map(unit_of)
                .map(|unit| index.units[unit].list);
            let lists: BTreeSet<usize> = lists.filter(|list| Some(*list) != home.record.list).collect();
            let mut units = lists.iter().flat_map(|list| &index.lists[*list].units);
            if let Some(unit) = units.find(|unit| !had.contains(unit) && !index.units[**unit].lines.is_empty()) {
                let text = Record { lines: index.units[*unit].lines.clone(), column: None, list: None }.text(index, 80);
                findings.fail(Completeness, Some(&row.pointer), format!("{} lacks {text:?}", row.pointer));
            }
        }
    }

    pub fn check_all(&self, table: &Table, stated: &[usize], findings: &mut Findings) {
        let (index, name, rows) = (self.index, self.name, self.homes.len());
        let mut by_sheet: BTreeMap<usize, Vec<&Home>> = BTreeMap::new();
        self.homes.iter().flatten().for_each(|home| by_sheet.entry(home.record.sheet(index)).or_default().push(home));
        if self.homes.iter().any(Option::is_none) || self.layout == Layout::Page {
            return findings.doubt(
                Completeness,
                None,
                format!("the rows of {name} are not the records of a list on any page"),
            );
        }
        let wording = |record: &Record| digest(record.cells(index).map(|cell| &cell.text).collect::<Vec<_>>());
        let had: HashSet<&Record> = self.homes.iter().flatten().map(|home| &home.record).collect();
        let sheets_of = had.iter().map(|record| (wording(record), record.sheet(index)));
        let mut sheet_of: BTreeMap<u64, BTreeSet<usize>> = BTreeMap::new();
        for (wording, sheet) in sheets_of {
            sheet_of.entry(wording).or_default().insert(sheet);
        }
        let (mut missing, mut totals, mut hints, mut pages) = (Vec::new(), stated.to_vec(), Vec::new(), 0);
        let (mut goes_on, mut offer) = (true, None);
        for (sheet, homes) in &by_sheet {
            let peers = self.peers(homes);
            let is_had = |record: &Record| {
                had.contains(record)
                    || sheet_of.get(&wording(record)).is_some_and(|sheets| sheets.iter().any(|other| other != sheet))
            };
            missing.extend(
                peers.iter().filter(|record| !is_had(record) && !self.is_no_item(record, &peers, table)).cloned(),
            );
            let all = || peers.iter().chain(homes.iter().map(|home| &home.record));
            let lines = all().map(|record| record.lines.start).min().unwrap_or(0)
                ..all().map(|record| record.lines.end).max().unwrap_or(0);
            let page = &index.sheet_lines[*sheet];
            let near = [
                page.start.max(lines.start.saturating_sub(NEAR))..lines.start,
                lines.end..page.end.min(lines.end + NEAR),
            ];
            let cells =
                near.iter().flat_map(|lines| index.cells_of(lines)).filter(|cell| !index.lines[cell.line].is_loose);
            let cells: Vec<_> = cells.collect();
            totals.extend(cells.iter().filter_map(|cell| total_after_range(&cell.text, peers.len().max(homes.len()))));
            hints.extend(
                cells
                    .iter()
                    .filter(|cell| cell.names.is_empty() && index.lines[cell.line].record.is_none())
                    .filter_map(|cell| count_in(&cell.text)),
            );
            // A way onward that prose parts from the list leads to the next chapter.
            let after = index.cells_of(&(lines.end..page.end.min(lines.end + NEAR)));
            // "View all 27" and "Next 20", right below the list.
            let below = index.cells_of(&(lines.end..page.end.min(lines.end + 1)));
            let is_offer = |cell: &&Cell| cell.words.len() > 1 && cell.names.contains(&canonical(&cell.text));
            offer = below.iter().filter(is_offer).find(|cell| {
                matches!(whole_numbers(&cell.text)[..], [count] if count >= homes.len() && count != rows && !YEARS.contains(&count))
            });
            let is_beside = after.iter().take_while(|cell| cell.words.len() < PROSE).any(|cell| !cell.names.is_empty());
            goes_on &= index.sheets[*sheet].has_next
                && (is_beside || index.words_of(&lines).len() * 2 > index.words_of(page).len());
            pages = pages.max(self.last_page(&lines, page).unwrap_or(0));
            if index.gaps.iter().any(|gap| (lines.start..=lines.end).contains(gap)) && by_sheet.len() == 1 {
                findings.doubt(Completeness, None, format!("only a part of the page with {name} was seen"));
            }
        }
        let is_counted = totals.iter().chain(&hints).any(|total| *total == rows);
        if !missing.is_empty() {
            let some: Vec<String> =
                missing.iter().take(5).map(|record| format!("{:?}", record.text(index, 100))).collect();
            findings.fail(
                Completeness,
                None,
                format!("{name} lacks {} of the page's records: {}", missing.len(), some.join(", ")),
            );
        } else if let Some(total) = totals.iter().chain(&hints).find(|total| **total > rows && !is_counted) {
            findings.fail(Completeness, None, format!("{name} has {rows} rows, and the page counts {total}"));
        } else if !is_counted && pages > by_sheet.len() {
            findings.fail(
                Completeness,
                None,
                format!("{name} has rows of {} of the list's {pages} pages", by_sheet.len()),
            );
        } else if !is_counted && pages == 0 && goes_on {
            findings.fail(Completeness, None, format!("the list of {name} goes on over more pages"));
        } else if let Some(offer) = offer.filter(|_| !is_counted && pages == 0 && by_sheet.len() == 1) {
            findings.doubt(Completeness, None, format!("{name} has {rows} rows, and the page offers {:?}", offer.text));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals_are_known_by_their_form() {
        let counts =
            ["58 contracts", "1.200 Verträge", "Verträge (58)", "58件", "11.4. Tools", "2027 prices"].map(count_in);
        assert_eq!(counts, [Some(58), Some(1200), Some(58), Some(58), None, None]);
        assert_eq!(count_in("3 reasons why a list of contracts is worth keeping up"), None);
        assert_eq!(total_after_range("21–40 von 58", 20), Some(58));
        assert_eq!(total_after_range("全58件中 21～40件", 20), Some(58));
        assert_eq!(total_after_range("3 to 5 days for 12 items", 20), None);
    }
}

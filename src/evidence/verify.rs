//! Checking an output, and the numbers of an answer, against what was seen.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::booleans::check_booleans;
use super::completeness::{Source, count_in};
use super::fields::Fields;
use super::findings::Findings;
use super::index::{Hit, Index};
use super::labels::check_labels;
use super::notation::dates_in;
use super::output::{Output, Table};
use super::records::{Finder, Home, Record};
use super::sheet::Sheet;
use super::single::check_single;
use super::totals::check_totals;
use crate::numbers::{in_ascii_digits, readings};
use crate::text::clip;
use crate::types::{Check, CheckName, FieldLabel, Locale, Selection, ValueSource};

#[derive(Default)]
pub struct Claim {
    pub output: Value,
    /// Without one, a list is taken to be all of its source.
    pub selection: Option<Selection>,
    pub is_by_code: bool,
    /// A function's rules tie each boolean to its place, and know an empty list by what stands around it.
    pub is_by_rules: bool,
    pub labels: Vec<FieldLabel>,
    pub answer: Option<String>,
    pub quotes: Vec<String>,
    /// The user's own words, whose numbers an answer may repeat.
    pub given: String,
}

#[derive(Clone, Default)]
pub struct Report {
    pub findings: Findings,
    pub sources: Vec<ValueSource>,
    has_values: bool,
    why_not_counted: Option<&'static str>,
}

impl Report {
    /// Those of the values and of completeness.
    pub fn checks(&self) -> Vec<Check> {
        vec![
            self.findings.check(CheckName::Values, (!self.has_values).then_some("there are no values")),
            self.findings.check(CheckName::Completeness, self.why_not_counted),
        ]
    }

    fn add_sources(&mut self, index: &Index, table: &Table, homes: &[Option<Home>]) {
        for (row, home) in table.rows.iter().zip(homes) {
            let own = home.as_ref().map(|home| (index.words_of(&home.record.lines), home.record.text(index, 200)));
            for (leaf, hit) in row.leaves.iter().filter_map(|leaf| Some((leaf, leaf.hit?))) {
                let (cell, line) = (index.cell_at(hit.at), index.line_at(hit.at));
                let lines = line.record.map_or(cell.line..cell.line + 1, |unit| index.units[unit].lines.clone());
                let record = own.as_ref().filter(|(words, _)| words.contains(&hit.at)).map(|(_, text)| text.clone());
                let record = record.unwrap_or_else(|| Record { lines, column: None, list: None }.text(index, 200));
                let Sheet { step, url, .. } = &index.sheets[line.sheet];
                let text = if cell.text.is_empty() { cell.marks.join(" ") } else { clip(&cell.text, 200) };
                self.sources.push(ValueSource {
                    pointer: leaf.pointer.clone(),
                    step: *step,
                    url: url.clone(),
                    record,
                    text,
                });
            }
        }
    }
}

/// A row of a list within another's row must stand under that row, and not under the next.
fn check_nesting(
    index: &Index,
    table: &Table,
    homes: &[Option<Home>],
    outer: &HashMap<String, Hit>,
    findings: &mut Findings,
) {
    let parents = table.rows.iter().filter_map(|row| outer.get_key_value(row.parent.as_ref()?));
    let by_place: BTreeMap<usize, &String> = parents.map(|(pointer, hit)| (hit.at, pointer)).collect();
    for (row, home) in table.rows.iter().zip(homes) {
        let (Some(parent), Some(home)) = (&row.parent, home) else { continue };
        let page = index.words_of(&index.sheet_lines[home.record.sheet(index)]);
        let nearest = by_place.range(page.start..=home.anchor.at).next_back();
        if let Some((_, other)) = nearest.filter(|(_, other)| **other != parent) {
            findings.fail(
                CheckName::Values,
                Some(&row.pointer),
                format!("{} stands under {other} on the page", row.pointer),
            );
        }
    }
}

fn check_answer(index: &Index, claim: &Claim, locale: &Locale, counts: &[usize], findings: &mut Findings) {
    let mut text = in_ascii_digits(claim.answer.as_deref().unwrap_or_default());
    let is_shown = |value: Value| index.find(&index.probe(&value), index.everywhere()).next().is_some();
    for found in dates_in(&text.clone(), locale).into_iter().filter(|found| is_shown(found.date.to_string().into())) {
        text.replace_range(found.bytes.clone(), &" ".repeat(found.bytes.len()));
    }
    let given: Vec<f64> = readings(&claim.given)
        .iter()
        .map(|reading| reading.value)
        .chain(counts.iter().map(|count| *count as f64))
        .collect();
    for number in readings(&text).chunk_by(|one, next| one.bytes == next.bytes) {
        let written = &text[number[0].bytes.clone()];
        let is_known = |value: f64| given.contains(&value) || is_shown(value.into());
        if number.iter().any(|reading| is_known(reading.value)) || number.len() > 1 && is_shown(written.into()) {
            continue;
        }
        let reason = format!("the answer has {written}, which no page showed");
        // A small whole number is most likely a count, which asking again would not change.
        let is_count =
            written.len() < 3 && !text[..number[0].bytes.start].ends_with(|sign: char| !sign.is_whitespace());
        if is_count {
            findings.doubt(CheckName::Values, None, reason)
        } else {
            findings.fail(CheckName::Values, None, reason)
        }
    }
}

/// Its time grows with the size of the sheets and of the output, so it belongs on a thread that may block.
pub fn verify(sheets: Vec<Sheet>, locale: &Locale, claim: &Claim) -> Report {
    let has_numbers = claim.answer.as_ref().is_some_and(|answer| !readings(answer).is_empty());
    let mut report = Report { why_not_counted: Some("there is no list"), ..Report::default() };
    if claim.output.is_null() && !has_numbers {
        return report;
    }
    report.findings.trusts_booleans = claim.is_by_rules;
    let index = &Index::of(sheets, locale.clone());
    let Output { mut single, mut lists, .. } = Output::of(&claim.output, index);
    lists.values_mut().chain([&mut single]).for_each(|table| table.label_fields(&claim.labels));
    check_single(index, &mut single, &mut report.findings);
    report.add_sources(index, &single, &[None]);
    if !lists.is_empty() {
        let picked =
            claim.selection.is_some_and(|selection| selection != Selection::All).then_some("the model picked the rows");
        report.why_not_counted = claim.is_by_code.then_some("a code step chose the rows").or(picked);
    }
    let stated: Vec<usize> =
        claim.quotes.iter().filter(|_| lists.len() == 1).filter_map(|quote| count_in(quote)).collect();
    let mut anchors = HashMap::new();
    for (pointer, table) in &mut lists {
        let (name, findings) = (if pointer.is_empty() { "the output" } else { pointer }, &mut report.findings);
        if table.rows.is_empty() && claim.is_by_rules {
            continue;
        }
        if table.rows.is_empty() {
            findings.doubt(
                CheckName::Completeness,
                None,
                format!("{name} is empty, and code cannot know that there was nothing to list"),
            );
            continue;
        }
        let finder = Finder::new(index, table);
        let (layout, homes) = finder.homes(&table.rows);
        Fields { index, layout, key: finder.key }.check(table, &homes, findings);
        check_labels(index, layout, table, findings);
        check_booleans(index, layout, table, &homes, findings);
        check_nesting(index, table, &homes, &anchors, findings);
        check_totals(index, table, &homes, findings);
        let source = Source { index, layout, name, homes: &homes };
        source.check_once(table, findings);
        if report.why_not_counted.is_none() {
            // A quote of one record's own words counts nothing but that record's things.
            let is_total =
                |count: &&usize| !table.rows.iter().flat_map(|row| &row.leaves).any(|leaf| leaf.value == **count);
            source.check_inner_lists(table, findings);
            source.check_all(table, &stated.iter().filter(is_total).copied().collect::<Vec<_>>(), findings);
        }
        anchors.extend(
            table.rows.iter().zip(&homes).filter_map(|(row, home)| Some((row.pointer.clone(), home.as_ref()?.anchor))),
        );
        report.add_sources(index, table, &homes);
    }
    let counts: Vec<usize> = lists.values().map(|table| table.rows.len()).collect();
    check_answer(index, claim, locale, &counts, &mut report.findings);
    report.has_values = true;
    report
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use serde_json::json;

    use super::super::sheet::Content;
    use super::*;
    use crate::types::{Container, ContainerRole, Lead, Line, Node, Part, Snapshot, TextSpan};

    fn unverified(text: &str, values: Value) -> usize {
        let sheet = Sheet { step: 1, url: String::new(), content: Content::Excerpt(text.into()), has_next: false };
        verify(vec![sheet], &Locale::default(), &Claim { output: values, ..Claim::default() }).findings.pointers().len()
    }

    fn table(rows: &[Value]) -> Sheet {
        let span = |value: &Value| {
            let words = value.as_str().map_or_else(|| value.to_string(), Into::into);
            TextSpan { parts: [Part::Text(words.clone())].into(), words, cell: None }
        };
        let container = |role, nodes| {
            Node::Container(Container {
                role,
                columns: Vec::new(),
                emphasis: None,
                is_footer: false,
                is_resumed: false,
                nodes,
            })
        };
        let record = |row: &Value| {
            let spans = row.as_object().unwrap().values().map(span).collect();
            container(ContainerRole::Record, vec![Node::Line(Line { lead: Some(Lead::Row), spans, window: None })])
        };
        let nodes = vec![container(ContainerRole::Table, rows.iter().map(record).collect())];
        let (tree, title, typed) = (Snapshot { url: String::new(), nodes }.into(), String::new(), [].into());
        Sheet { step: 1, url: String::new(), content: Content::Page { tree, title, typed }, has_next: false }
    }

    #[test]
    fn any_table_verifies_its_own_rows_and_none_with_a_mistake() {
        let mut random = StdRng::seed_from_u64(19);
        for _ in 0..200 {
            let row = |at: usize| {
                let name = format!("{} {}", ["Lampe", "椅子", "Стол"][at % 3], char::from(b'a' + at as u8));
                json!({"name": name, "few": random.random_range(1..4), "many": random.random_range(1..90)})
            };
            let rows: Vec<Value> = (0..12).map(row).collect();
            let holds = |output: &[Value]| {
                let claim = Claim { output: output.into(), ..Claim::default() };
                verify(vec![table(&rows)], &Locale::default(), &claim).findings.is_empty()
            };
            let (mut wrong, [one, other]) = (rows.clone(), [(); 2].map(|()| random.random_range(0..rows.len())));
            match random.random_range(0..4) {
                0 => drop(wrong.remove(one)),
                1 => wrong.push(rows[one].clone()),
                2 => wrong[one]["many"] = rows[other]["many"].clone(),
                _ => wrong[one]["few"] = rows[one]["many"].clone(),
            }
            assert!(holds(&rows) && holds(&wrong) == (wrong == rows), "{wrong:?} for {rows:?}");
        }
    }

    #[test]
    fn signs_and_addresses_are_part_of_their_words() {
        let shown = ["ada.smith@example.com", "C# developer", "Grade A-", "x < 5"];
        assert_eq!(unverified(&shown.join("\n"), json!(shown)), 0);
        assert_eq!(
            unverified(&shown.join("\n"), json!(["smith@example.com", "C++ developer", "Grade A+", "x > 5"])),
            4
        );
    }

    #[test]
    fn spelling_may_differ_but_not_substance() {
        let text = "Café  TOTAL: £1,249.50, unpaid. 東京都港区. -5 °C [Lamp](http://shop.test/p/1?a=b)";
        for shown in [
            json!("café total"),
            json!("£1,249.50"),
            json!(1249.5),
            json!("1249.50"),
            json!("港区"),
            json!(-5),
            json!("/p/1?a=b"),
        ] {
            assert_eq!(unverified(text, shown.clone()), 0, "{shown}");
        }
        let invented =
            json!([249, "249.50", "$1,249.50", "paid", "5 °C", "http://shop.test/p/1", "http://shop.test/p/2?a=b"]);
        assert_eq!(unverified(text, invented), 7);
    }
}

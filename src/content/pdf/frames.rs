//! Tables whose columns are drawn.

use std::collections::BTreeSet;

use itertools::Itertools;
use pdf_inspector::TextItem;

use super::drawing::{Drawing, Rule, THICKNESS};
use super::lines::{Line, Phrase, Span, lines_of, span_of};
use super::rows::{Grid, Row};
use super::table::Table;

/// A page with more pairs of lines holds a map or a plot.
const MOST_CROSSINGS: usize = 1_000_000;

pub struct Frame {
    height: Span,
    /// From left to right, with the outer ones.
    borders: Vec<f32>,
    horizontals: Vec<Rule>,
    verticals: Vec<Rule>,
}

fn meet(one: &Rule, other: &Rule) -> bool {
    one.span.widened(THICKNESS).holds(other.at) && other.span.widened(THICKNESS).holds(one.at)
}

fn distinct(places: impl Iterator<Item = f32>) -> Vec<f32> {
    places.sorted_by(f32::total_cmp).dedup_by(|one, next| next - one < THICKNESS * 1.5).collect()
}

/// The horizontals and verticals of each figure of lines that meet.
fn networks(drawing: &Drawing) -> Vec<[Vec<Rule>; 2]> {
    let (mut left, mut networks) = ([drawing.horizontals.clone(), drawing.verticals.clone()], Vec::new());
    while let Some(first) = left[1].pop() {
        let (mut network, mut open) = ([Vec::new(), Vec::new()], vec![(1, first)]);
        while let Some((way, rule)) = open.pop() {
            open.extend(left[1 - way].extract_if(.., |other| meet(&rule, other)).map(|other| (1 - way, other)));
            network[way].push(rule);
        }
        networks.push(network);
    }
    networks
}

/// Boxes that touch, such as an invoice's addresses and its items, are apart where their columns differ.
fn frames_in([horizontals, verticals]: [Vec<Rule>; 2]) -> Vec<Frame> {
    let ends = |rules: &[Rule]| rules.iter().map(|rule| rule.span).reduce(Span::with).map(|span| [span.0, span.1]);
    let places =
        |own: &[Rule], others| distinct(own.iter().map(|rule| rule.at).chain(ends(others).into_iter().flatten()));
    let (borders, levels) = (places(&verticals, &horizontals), places(&horizontals, &verticals));
    let bands = levels.iter().tuple_windows().map(|(bottom, top)| {
        let height = Span(*bottom, *top);
        let is_drawn = |at: &f32| {
            verticals.iter().any(|rule| (rule.at - at).abs() < THICKNESS * 1.5 && rule.span.holds(height.middle()))
        };
        (height, borders.iter().positions(is_drawn).chain([0, borders.len() - 1]).collect::<BTreeSet<_>>())
    });
    let tables = bands.coalesce(|(height, own), (above, other)| match own.is_subset(&other) || other.is_subset(&own) {
        true => Ok((height.with(above), &own | &other)),
        false => Err(((height, own), (above, other))),
    });
    let frame = |(height, own): (Span, BTreeSet<usize>)| Frame {
        height,
        borders: own.into_iter().map(|at| borders[at]).collect(),
        horizontals: horizontals.clone(),
        verticals: verticals.clone(),
    };
    tables.filter(|(_, own)| own.len() > 2).map(frame).collect()
}

/// From the top down.
pub fn frames_of(drawing: &Drawing) -> Vec<Frame> {
    if drawing.horizontals.len() * drawing.verticals.len() > MOST_CROSSINGS {
        return Vec::new();
    }
    let frames = networks(drawing).into_iter().filter(|network| !network[0].is_empty()).flat_map(frames_in);
    frames.sorted_by(|one, other| other.height.1.total_cmp(&one.height.1)).collect()
}

impl Frame {
    pub fn holds(&self, item: &TextItem) -> bool {
        let width = Span(self.borders[0], self.borders[self.borders.len() - 1]);
        width.holds(span_of(item).middle()) && self.height.holds(item.line_y() + item.font_size * 0.3)
    }

    /// The places of the verticals at this height.
    fn borders_at(&self, height: f32) -> impl Iterator<Item = f32> {
        self.verticals.iter().filter(move |rule| rule.span.holds(height)).map(|rule| rule.at)
    }

    pub fn lines_of(&self, items: Vec<TextItem>) -> Vec<Line> {
        lines_of(items, |one, next| {
            let between = Span(span_of(one).middle(), span_of(next).middle());
            self.borders_at(next.line_y()).any(|at| between.holds(at))
        })
    }

    /// The borders on either side of a phrase, by their numbers.
    fn sides_of(&self, phrase: &Phrase) -> (usize, usize) {
        let drawn = self.borders_at(phrase.middle());
        let drawn = drawn.filter_map(|at| self.borders.iter().position(|own| (own - at).abs() < THICKNESS * 1.5));
        let (left, right): (Vec<_>, Vec<_>) = drawn.partition(|at| self.borders[*at] < phrase.span.middle());
        (left.into_iter().max().unwrap_or(0), right.into_iter().min().unwrap_or(self.borders.len() - 1))
    }

    /// Nothing if the lines draw something else, such as a chart, or only some of a table's columns.
    pub fn table(&self, lines: &[Line], earlier: Option<&Table>) -> Option<Table> {
        let phrases = || lines.iter().flatten();
        let starts = phrases().map(|phrase| self.sides_of(phrase).0).sorted().dedup().collect_vec();
        let reach = |phrase: &Phrase| {
            let (left, right) = self.sides_of(phrase);
            starts.partition_point(|start| *start < left)..starts.partition_point(|start| *start < right)
        };
        let placed = lines.iter().map(|line| line.iter().map(|phrase| (reach(phrase).start, phrase)).collect_vec());
        let placed = placed.collect_vec();
        let side_by_side = placed.iter().filter(|line| {
            line.iter().tuple_windows().any(|(one, next)| {
                one.0 == next.0 && (one.1.is_apart_from(next.1) || reach(one.1).len() > 1 && one.1.has_words())
            })
        });
        if starts.len() < 2 || side_by_side.count() * 6 > lines.len() {
            return None;
        }
        let room = |start: &usize| Span(self.borders[*start], self.borders[(start + 1).min(self.borders.len() - 1)]);
        let over = |rule: &Rule| starts.iter().positions(|start| rule.span.holds(room(start).middle())).collect();
        let mut spans = starts.iter().map(|start| Span(room(start).middle(), room(start).middle())).collect_vec();
        for (column, phrase) in placed.iter().flatten().filter(|(_, phrase)| reach(phrase).len() == 1) {
            spans[*column] = spans[*column].with(phrase.span);
        }
        let rules = self.horizontals.iter().map(|rule| (rule.at, over(rule))).collect();
        let grid = Grid { lines: placed, rules, spans };
        let rows = grid.rows();
        let is_title = |row: &&Row| row.phrases().all(|phrase| reach(phrase).len() == starts.len());
        let (titles, rows) = rows.split_at(rows.iter().take_while(is_title).count());
        let filled: usize = rows.iter().map(Row::filled).sum();
        let mut table =
            Table::of(rows, &grid.spans, earlier, reach).filter(|_| filled * 3 > rows.len() * starts.len())?;
        let is_crossed =
            |phrase: &Phrase| self.borders_at(phrase.middle()).any(|at| phrase.span.widened(-phrase.size).holds(at));
        table.is_sure &= !phrases().any(is_crossed);
        table.title = titles.iter().flat_map(Row::phrases).map(|phrase| &phrase.text).join(" ");
        Some(table)
    }
}

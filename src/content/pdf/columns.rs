//! Finding the runs of lines whose phrases stand in columns.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::drawing::{Drawing, Rule};
use super::lines::{Line, Span};
use super::rows::Grid;

/// In ems, between two lines of one table.
const WIDEST_GAP: f32 = 3.0;

#[derive(Default, Clone)]
pub struct Columns {
    pub spans: Vec<Span>,
    /// For each column, the lines that have a phrase in it.
    lines: Vec<Vec<usize>>,
    count: usize,
}

impl Columns {
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Option<Self> {
        let mut columns = Self::default();
        // A line with few phrases may have one across the columns of the others.
        let mut lines = lines.into_iter().sorted_by_key(|line| std::cmp::Reverse(line.len()));
        lines.all(|line| columns.add(line)).then_some(columns)
    }

    fn under(&self, span: Span) -> Range<usize> {
        self.spans.partition_point(|own| own.1 <= span.0)..self.spans.partition_point(|own| own.0 < span.1)
    }

    /// Whether it fits. A phrase may join columns only if no line has kept them apart.
    pub fn add(&mut self, line: &Line) -> bool {
        let fits = |under: Range<usize>| under.len() < 2 || self.lines[under].iter().flatten().all_unique();
        if !line.iter().all(|phrase| fits(self.under(phrase.span))) {
            return false;
        }
        for phrase in line {
            let under = self.under(phrase.span);
            let span = self.spans.drain(under.clone()).fold(phrase.span, Span::with);
            let mut lines = self.lines.drain(under.clone()).concat();
            lines.extend((!lines.contains(&self.count)).then_some(self.count));
            self.spans.insert(under.start, span);
            self.lines.insert(under.start, lines);
        }
        self.count += 1;
        true
    }

    pub fn grid<'a>(&self, lines: &'a [Line], drawing: &Drawing) -> Grid<'a> {
        let over = |rule: &Rule| -> BTreeSet<usize> {
            let span = rule.span.widened(2.0);
            self.spans.iter().positions(|column| span.holds(column.0) && span.holds(column.1)).collect()
        };
        let rules = drawing.horizontals.iter().chain(&drawing.edges).map(|rule| (rule.at, over(rule)));
        let place = |line: &'a Line| line.iter().map(|phrase| (self.under(phrase.span).start, phrase)).collect();
        Grid {
            lines: lines.iter().map(place).collect(),
            spans: self.spans.clone(),
            // A rule in a single column may underline a text.
            rules: rules.filter(|(_, columns)| columns.len() > 1).collect(),
        }
    }

    /// Makes one column of this one and the next.
    pub fn join(&mut self, at: usize) {
        let (span, lines) = (self.spans.remove(at + 1), self.lines.remove(at + 1));
        self.spans[at] = self.spans[at].with(span);
        self.lines[at].extend(lines);
    }

    /// Those of an earlier table, which no phrase may join.
    pub fn fixed(spans: &[Span]) -> Self {
        Self { spans: spans.into(), lines: vec![vec![0]; spans.len()], count: 1 }
    }
}

fn are_near(upper: &Line, lower: &Line) -> bool {
    upper[0].gap_to(&lower[0]) < WIDEST_GAP
}

/// The lines around `seed` that fit its columns, and how many more cells than lines they have.
fn grow(lines: &[Line], seed: usize) -> (Range<usize>, usize) {
    let (mut columns, mut run) = (Columns::default(), seed..seed + 1);
    columns.add(&lines[seed]);
    while run.end < lines.len() && are_near(&lines[run.end - 1], &lines[run.end]) && columns.add(&lines[run.end]) {
        run.end += 1;
    }
    while run.start > 0 && are_near(&lines[run.start - 1], &lines[run.start]) && columns.add(&lines[run.start - 1]) {
        run.start -= 1;
    }
    let cells = columns.lines.iter().map(Vec::len).sum::<usize>().saturating_sub(run.len());
    (run, cells)
}

/// The run with the most cells.
fn best_run(lines: &[Line]) -> Option<Range<usize>> {
    let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
    let seeds = (0..lines.len()).filter(|at| lines[*at].len() > 1);
    for seed in seeds.sorted_by_key(|at| std::cmp::Reverse(lines[*at].len())) {
        if runs.iter().all(|(run, _)| run.len() < 4 || !run.contains(&seed)) {
            runs.push(grow(lines, seed));
        }
    }
    // A seed with a phrase across two columns has taken them for one.
    let runs = runs.into_iter().filter(|(run, _)| Columns::of(&lines[run.clone()]).is_some());
    runs.min_by_key(|(_, cells)| std::cmp::Reverse(*cells)).map(|(run, _)| run)
}

/// From the top down.
pub fn runs_of(lines: &[Line]) -> Vec<&[Line]> {
    let Some(run) = best_run(lines) else { return Vec::new() };
    [runs_of(&lines[..run.start]), vec![&lines[run.clone()]], runs_of(&lines[run.end..])].concat()
}

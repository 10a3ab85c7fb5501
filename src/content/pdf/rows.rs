//! Telling which lines of a table make one row, by its rules, its spacing and its figures.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::lines::{Phrase, Span};

/// In ems. Gaps that differ by less are the same.
const TOLERANCE: f32 = 0.1;
/// In ems. The lines of a paragraph are never further apart.
pub const LOOSEST_LEADING: f32 = 0.8;

/// Phrases that stand beside each other: a line, or the staggered lines of cells that are centred in their row.
struct Slice<'a> {
    phrases: Vec<(usize, &'a Phrase)>,
    /// To the slice above, in ems.
    gap: f32,
    /// The columns in which a rule runs above it.
    ruled: BTreeSet<usize>,
}

impl Slice<'_> {
    fn columns(&self) -> BTreeSet<usize> {
        self.phrases.iter().map(|(column, _)| *column).collect()
    }

    fn is_bold(&self) -> bool {
        self.phrases.iter().all(|(_, phrase)| phrase.is_bold)
    }
}

#[derive(Clone)]
pub struct Row<'a> {
    /// Each has its lines from the top down.
    pub cells: Vec<Vec<&'a Phrase>>,
    /// To the row above, in ems.
    pub gap: f32,
    /// The columns in which a rule runs above it.
    pub ruled: BTreeSet<usize>,
    /// Whether the layout leaves no doubt about which lines it has.
    pub is_sure: bool,
}

impl<'a> Row<'a> {
    pub fn phrases(&self) -> impl Iterator<Item = &'a Phrase> {
        self.cells.iter().flatten().copied()
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// Lines whose phrases have been given their columns.
pub struct Grid<'a> {
    pub lines: Vec<Vec<(usize, &'a Phrase)>>,
    /// What the texts of each column take up.
    pub spans: Vec<Span>,
    /// The height of each, and the columns that it runs over.
    pub rules: Vec<(f32, BTreeSet<usize>)>,
}

fn slices_of<'a>(grid: &Grid<'a>) -> Vec<Slice<'a>> {
    let (mut slices, mut above) = (Vec::<Slice>::new(), None::<&Phrase>);
    for line in &grid.lines {
        let own = line[0].1;
        let between = Span(own.middle(), above.map_or(own.top() + own.size * 2.0, Phrase::middle));
        let rules = grid.rules.iter().filter(|(height, _)| between.holds(*height));
        let ruled: BTreeSet<usize> = rules.flat_map(|(_, columns)| columns.iter().copied()).collect();
        let gap = above.map_or(0.0, |above| above.gap_to(own));
        match slices.last_mut().filter(|_| gap < 0.0 && ruled.is_empty()) {
            Some(slice) => slice.phrases.extend(line),
            None => slices.push(Slice { phrases: line.clone(), gap, ruled }),
        }
        above = Some(own);
    }
    slices
}

pub fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let sorted = values.sorted_by(f32::total_cmp).collect_vec();
    sorted.get(sorted.len().checked_sub(1)? / 2).copied()
}

struct Layout<'a, 'b> {
    slices: Vec<Slice<'a>>,
    spans: &'b [Span],
    /// The least gap between two lines of a column.
    leading: f32,
    figure_columns: BTreeSet<usize>,
}

impl<'a> Layout<'a, '_> {
    fn figures_in(&self, slice: &Slice) -> usize {
        let figures =
            slice.phrases.iter().filter(|(column, phrase)| phrase.is_figure() && self.figure_columns.contains(column));
        figures.map(|(column, _)| column).unique().count()
    }

    fn is_wide(&self, at: usize) -> bool {
        self.slices[at].gap > (self.leading + TOLERANCE).min(LOOSEST_LEADING)
    }

    fn is_ruled(&self, at: usize) -> bool {
        !self.slices[at].ruled.is_empty()
    }

    fn is_as_wide_as(&self, at: usize, row_gap: Option<f32>) -> bool {
        row_gap.is_some_and(|usual| self.slices[at].gap > usual - TOLERANCE * 1.5)
    }

    /// A bold text by itself in the first column.
    fn is_heading(&self, at: usize) -> bool {
        at > 0 && self.slices[at].is_bold() && matches!(self.slices[at].phrases[..], [(0, _)])
    }

    /// Whether each of its texts may have wrapped from the line above.
    fn may_be_wrapped(&self, at: usize) -> bool {
        let above = |column: usize| self.slices[at - 1].phrases.iter().rfind(|(own, _)| *own == column);
        self.slices[at].phrases.iter().unique_by(|(column, _)| *column).all(|(column, phrase)| {
            !phrase.is_figure()
                && above(*column).is_some_and(|(_, above)| !above.has_room_for(phrase, self.spans[*column]))
        })
    }

    /// The slices of which no row has two: those with most of a row's figures, since a figure does not wrap. A table of
    /// words has them only if nothing else parts its rows.
    fn anchors(&self) -> Vec<usize> {
        let counts = self.slices.iter().map(|slice| self.figures_in(slice)).collect_vec();
        let sorted = counts.iter().filter(|count| **count > 0).sorted().collect_vec();
        if let Some(usual) = sorted.get(sorted.len() * 3 / 4) {
            return counts.iter().positions(|count| count * 2 > **usual).collect();
        }
        let partings = (1..self.slices.len()).filter(|at| self.is_ruled(*at) || self.is_wide(*at)).count();
        let starts = self.slices.iter().positions(|slice| slice.columns().contains(&0) && slice.columns().len() > 1);
        starts.filter(|_| partings < 2).collect()
    }

    /// For each slice, whether a row begins with it, and whether that is certain.
    fn cuts(&self) -> Vec<(bool, bool)> {
        let (anchors, slices) = (self.anchors(), &self.slices);
        let pairs = anchors.iter().tuple_windows().map(|(upper, lower)| upper + 1..lower + 1).collect_vec();
        let widest = |pair: &std::ops::Range<usize>| pair.clone().map(|at| slices[at].gap).fold(f32::MIN, f32::max);
        let row_gap = median(pairs.iter().map(widest));
        let ruled = pairs.iter().filter(|pair| (*pair).clone().any(|at| self.is_ruled(at))).count();
        let last_rule = slices.iter().rposition(|slice| !slice.ruled.is_empty()).unwrap_or(0);
        // Where rules part the rows, a gap is one between the paragraphs of a cell.
        let is_ruled_by_row = match pairs.len() {
            0 => {
                (1..slices.len()).filter(|at| self.is_ruled(*at)).count() * 2
                    > (1..slices.len()).filter(|at| self.is_wide(*at)).count().max(2)
            }
            pairs => ruled * 3 >= pairs * 2,
        };
        let is_parted = |at: usize| {
            let is_row_gap = self.is_wide(at) && row_gap.is_none_or(|usual| slices[at].gap > usual - TOLERANCE * 1.5);
            let may_be_inside = is_ruled_by_row
                && (slices[0].ruled.len() > 1 || at > 1)
                && (at < last_rule || slices[at].gap < LOOSEST_LEADING);
            let is_below_header = at == 1 && slices[0].is_bold() && !slices[1].is_bold();
            let is_by_heading =
                !is_ruled_by_row && self.is_as_wide_as(at, row_gap) && (self.is_heading(at) || self.is_heading(at - 1));
            self.is_ruled(at) || is_row_gap && !may_be_inside || is_below_header || is_by_heading
        };
        let mut cuts = (0..slices.len()).map(|at| (at == 0 || is_parted(at), true)).collect_vec();
        let unparted =
            pairs.iter().filter(|pair| !cuts[(*pair).clone()].iter().any(|cut| cut.0)).cloned().collect_vec();
        let is_tight = unparted.len() * 2 > pairs.len();
        for pair in unparted {
            let (lower, widest) = (pair.end - 1, widest(&pair));
            let alike = pair.clone().filter(|at| slices[*at].gap > widest - TOLERANCE).collect_vec();
            // With no wider gap to go by, cells are taken to begin at the top of their row.
            let cut = alike[alike.len() - 1];
            let (columns, above) = (slices[lower].columns(), slices[pair.start - 1].columns());
            let may_be_rest = !self.is_wide(cut) && columns.len() < above.len() && columns.is_subset(&above);
            let is_doubtful = may_be_rest
                && if self.figure_columns.is_empty() {
                    self.may_be_wrapped(lower)
                } else {
                    !is_tight && !columns.contains(&0)
                };
            cuts[cut] = (true, !is_doubtful);
        }
        if is_tight && let Some(first) = anchors.first() {
            // Only the header is left above the first anchor, unless cells end at the bottom of their row.
            let start = cuts[..=*first].iter().rposition(|cut| cut.0).unwrap_or(0);
            cuts[*first] = (true, start == *first || start == 0);
            for at in (first + 1..slices.len()).filter(|at| !cuts[*at].0).collect_vec() {
                cuts[at].1 = self.may_be_wrapped(at);
            }
        }
        cuts
    }

    /// Whether lines that were put in one row look like rows of their own.
    fn is_stacked(&self, cells: &[Vec<&Phrase>]) -> bool {
        let breaks = cells.iter().enumerate().flat_map(|(column, cell)| {
            let pairs = cell.iter().tuple_windows().filter(|(upper, lower)| upper.baseline > lower.baseline);
            let is_break = move |(upper, lower): &(&&Phrase, &&Phrase)| {
                upper.has_room_for(lower, self.spans[column]) || upper.is_figure() && lower.is_figure()
            };
            pairs.filter(is_break).map(|(_, lower)| lower.baseline.to_bits())
        });
        !breaks.into_iter().all_unique()
    }
}

/// The columns in which nearly all phrases are figures. The first ones may be the header's.
pub fn figure_columns<'a>(phrases: impl Iterator<Item = (usize, &'a Phrase)>) -> BTreeSet<usize> {
    let by_column = phrases.filter(|(_, phrase)| phrase.has_words()).into_group_map();
    let are_figures = |phrases: &Vec<&Phrase>| {
        let words = phrases.iter().take_while(|phrase| !phrase.is_figure()).count();
        let body = &phrases[words.min(3)..];
        !body.is_empty() && body.iter().filter(|phrase| phrase.is_figure()).count() * 5 >= body.len() * 4
    };
    by_column.into_iter().filter(|(_, phrases)| are_figures(phrases)).map(|(column, _)| column).collect()
}

impl<'a> Grid<'a> {
    pub fn rows(&self) -> Vec<Row<'a>> {
        let phrases = || self.lines.iter().flatten().copied();
        let columns = phrases().into_group_map().into_values();
        let gaps =
            columns.flat_map(|column| column.into_iter().tuple_windows().map(|(upper, lower)| upper.gap_to(lower)));
        let leading = gaps.filter(|gap| *gap >= 0.0).fold(f32::MAX, f32::min);
        let layout =
            Layout { figure_columns: figure_columns(phrases()), leading, spans: &self.spans, slices: slices_of(self) };
        let mut rows: Vec<Row> = Vec::new();
        for (slice, (is_cut, is_sure)) in layout.slices.iter().zip(layout.cuts()) {
            if is_cut {
                let cells = vec![Vec::new(); self.spans.len()];
                rows.push(Row { cells, gap: slice.gap, ruled: slice.ruled.clone(), is_sure });
            }
            let Some(row) = rows.last_mut() else { continue };
            row.is_sure &= is_sure;
            slice.phrases.iter().for_each(|(column, phrase)| row.cells[*column].push(phrase));
        }
        // A cell's paragraphs may be as far apart as rows are.
        let is_paragraph = |row: &Row| {
            let is_lone = row.filled() == 1
                && row.cells[0].is_empty()
                && layout.figure_columns.iter().all(|column| row.cells[*column].is_empty());
            is_lone && row.ruled.is_empty() && !layout.figure_columns.is_empty()
        };
        let mut joined: Vec<Row> = Vec::new();
        for row in rows {
            let has_body = joined.len() > 1;
            let goes_on = |above: &&mut Row| {
                has_body
                    && is_paragraph(&row)
                    && row.gap < above.gap + 0.3
                    && above.cells.iter().zip(&row.cells).all(|(own, more)| more.is_empty() || !own.is_empty())
            };
            match joined.last_mut().filter(goes_on) {
                Some(above) => above.cells.iter_mut().zip(row.cells).for_each(|(cell, more)| cell.extend(more)),
                None => joined.push(Row { is_sure: row.is_sure && !(has_body && is_paragraph(&row)), ..row }),
            }
        }
        joined.iter_mut().skip(1).for_each(|row| row.is_sure &= !layout.is_stacked(&row.cells));
        joined
    }
}

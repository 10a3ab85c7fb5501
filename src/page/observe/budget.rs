//! Cutting lines to a number of characters, and saying what was cut.

use super::cursor::Cursor;
use super::lines::PlacedLine;
use crate::types::Side;

const MARKER_COST: usize = Side::Below.marker().len() + 1;

/// Lines that fit, with one gap for each run of those that do not.
pub struct Cut {
    pub lines: Vec<PlacedLine>,
    /// The first thing left out, if anything is.
    pub next: Option<Cursor>,
}

impl Cut {
    fn of(mut lines: Vec<PlacedLine>, skip: usize) -> Self {
        lines.dedup_by(|later, earlier| later.gap && earlier.gap);
        let next = lines.iter().find(|line| line.gap).map(|gap| Cursor { marks: gap.marks.clone(), skip });
        Self { lines, next }
    }
}

fn cost(line: &PlacedLine) -> usize {
    line.text.chars().count() + line.marking + 1
}

/// Keeps the lines nearest the viewport. What is below it is worth more than what has been scrolled past.
pub fn nearest(mut lines: Vec<PlacedLine>, budget: usize) -> Cut {
    let mut order: Vec<usize> = (0..lines.len()).filter(|index| !lines[*index].gap).collect();
    order.sort_by_key(
        |index| if lines[*index].distance < 0 { lines[*index].distance * -2 } else { lines[*index].distance },
    );
    let markers =
        |lines: &[PlacedLine]| lines.chunk_by(|one, other| one.gap == other.gap).filter(|run| run[0].gap).count();
    let mut size = order.iter().map(|index| cost(&lines[*index])).sum::<usize>() + markers(&lines) * MARKER_COST;
    while size > budget + 1 && order.len() > 1 {
        let Some(index) = order.pop() else { break };
        let gaps_beside = [index.checked_sub(1), Some(index + 1)]
            .iter()
            .filter(|at| at.and_then(|at| lines.get(at)).is_some_and(|line| line.gap))
            .count();
        size = size + MARKER_COST - cost(&lines[index]) - gaps_beside * MARKER_COST;
        lines[index].gap = true;
    }
    if size > budget + 1
        && let Some(only) = order.first()
    {
        let mut cut = in_order(lines.split_off(*only), budget - if *only > 0 { MARKER_COST } else { 0 }, 0);
        if let Some(first) = lines.into_iter().next() {
            cut.next.get_or_insert_with(|| Cursor { marks: first.marks.clone(), skip: 0 });
            cut.lines.insert(0, PlacedLine { gap: true, distance: -1, ..first });
        }
        return cut;
    }
    Cut::of(lines, 0)
}

/// Keeps lines from the first on, less `skip` characters. A line that is too long alone is split.
pub fn in_order(mut lines: Vec<PlacedLine>, budget: usize, skip: usize) -> Cut {
    if let Some(first) = lines.first_mut().filter(|_| skip > 0) {
        first.narrow(skip, usize::MAX);
    }
    let end = lines.iter().position(|line| line.gap).unwrap_or(lines.len());
    let whole = end == lines.len() && lines.iter().map(cost).sum::<usize>() <= budget + 1;
    let room = if whole { budget + 1 } else { budget + 1 - MARKER_COST };
    let totals = lines[..end].iter().scan(0, |total, line| Some(*total + cost(line)).inspect(|sum| *total = *sum));
    let kept = totals.take_while(|total| *total <= room).count();
    lines.truncate(kept + 1);
    let mut resume_at = 0;
    if kept == 0 && end > 0 {
        let head: String = lines[0].text.chars().take(room.saturating_sub(lines[0].marking + 1).max(1)).collect();
        let head = head.rfind(' ').filter(|at| *at > head.len() / 2).map_or(&*head, |at| &head[..=at]);

        let length = head.chars().count();
        resume_at = skip + length;
        lines.push(PlacedLine { marks: lines[0].marks.clone(), ..PlacedLine::default() });
        lines[0].narrow(0, length);
    }
    if let Some(last) = lines.last_mut().filter(|_| !whole) {
        (last.gap, last.distance) = (true, 1);
    }
    Cut::of(lines, resume_at)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::page::observe::tree::Containers;
    use crate::types::{Line, Snapshot};

    fn random_lines(random: &mut StdRng) -> Vec<PlacedLine> {
        let line = |index| {
            let text = format!("<{index}{}>", "é word".repeat(random.random_range(0..90)));
            PlacedLine { distance: random.random_range(-900..900), marks: vec![(1, index)], ..PlacedLine::default() }
                .with(Line::note(text), "")
        };
        (0..30).map(line).collect()
    }

    fn text_of(cut: &Cut) -> String {
        Snapshot { url: String::new(), nodes: Containers::default().fill(cut.lines.clone()) }.text()
    }

    #[test]
    fn the_budget_holds_and_every_cut_is_announced() {
        let mut random = StdRng::seed_from_u64(4);
        for _ in 0..500 {
            let (lines, budget) = (random_lines(&mut random), random.random_range(200..10_000));
            let cut = nearest(lines.clone(), budget);
            let text = text_of(&cut);
            assert!(text.chars().count() <= budget);
            assert_eq!(cut.next.is_some(), lines.iter().any(|line| !text.contains(&line.text)));
        }
    }

    #[test]
    fn following_the_cursor_gives_every_character_once() {
        let mut random = StdRng::seed_from_u64(5);
        for _ in 0..200 {
            let (lines, budget) = (random_lines(&mut random), random.random_range(200..2000));
            let (mut read, mut next) = (String::new(), Some("1.0.0".to_owned()));
            while let Some(cursor) = next {
                let cursor = Cursor::parse(&cursor).unwrap();
                let page = in_order(lines[cursor.marks[0].1..].to_vec(), budget, cursor.skip);
                let text = text_of(&page);
                assert!(text.chars().count() <= budget);
                read += &text.replace(Side::Below.marker(), "").replace('\n', "");
                next = page.next.map(|cursor| cursor.to_string());
            }
            assert_eq!(read, lines.iter().map(|line| &*line.text).collect::<String>());
        }
    }
}

//! Cutting lines to a number of characters, and saying what was cut.

use super::lines::Line;
use super::observation::{Cursor, Observation};

const ABOVE: &str = "… (more above: scroll or find)";
const BELOW: &str = "… (more below: scroll or find)";
const MARKER_COST: usize = BELOW.len() + 1;

fn cost(line: &Line) -> usize {
    line.text.chars().count() + 1
}

/// Keeps the lines nearest the viewport. What is below it is worth more than what has been scrolled past.
pub fn nearest(mut lines: Vec<Line>, budget: usize) -> Observation {
    let mut order: Vec<usize> = (0..lines.len()).filter(|index| !lines[*index].gap).collect();
    order.sort_by_key(
        |index| if lines[*index].distance < 0 { lines[*index].distance * -2 } else { lines[*index].distance },
    );
    let markers = |lines: &[Line]| lines.chunk_by(|one, other| one.gap == other.gap).filter(|run| run[0].gap).count();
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
            (cut.snapshot, cut.truncated) = (format!("{ABOVE}\n{}", cut.snapshot), true);
            cut.next_cursor.get_or_insert_with(|| Cursor { marks: first.marks, skip: 0 }.to_string());
        }
        return cut;
    }
    assemble(lines, 0)
}

/// Keeps lines from the first on, less `skip` characters. A line that is too long alone is split.
pub fn in_order(mut lines: Vec<Line>, budget: usize, skip: usize) -> Observation {
    if let Some(first) = lines.first_mut().filter(|_| skip > 0) {
        keep_text(first, first.text.chars().skip(skip).collect());
    }
    let end = lines.iter().position(|line| line.gap).unwrap_or(lines.len());
    let whole = end == lines.len() && lines.iter().map(cost).sum::<usize>() <= budget + 1;
    let room = if whole { budget + 1 } else { budget + 1 - MARKER_COST };
    let totals = lines[..end].iter().scan(0, |total, line| Some(*total + cost(line)).inspect(|sum| *total = *sum));
    let kept = totals.take_while(|total| *total <= room).count();
    lines.truncate(kept + 1);
    let mut resume_at = 0;
    if kept == 0 && end > 0 {
        let head: String = lines[0].text.chars().take(room - 1).collect();
        let head = head.rfind(' ').filter(|at| *at > head.len() / 2).map_or(&*head, |at| &head[..=at]);
        resume_at = skip + head.chars().count();
        lines.push(Line { marks: lines[0].marks.clone(), ..Line::default() });
        keep_text(&mut lines[0], head.to_owned());
    }
    if let Some(last) = lines.last_mut().filter(|_| !whole) {
        (last.gap, last.distance) = (true, 1);
    }
    assemble(lines, resume_at)
}

fn keep_text(line: &mut Line, text: String) {
    line.elements.retain(|element| text.contains(&format!("[ref={}]", element.r#ref)));
    line.text = text;
}

fn assemble(lines: Vec<Line>, skip: usize) -> Observation {
    let mut observation = Observation::default();
    let mut after_gap = false;
    for line in lines {
        if !line.gap {
            observation.snapshot.extend([&line.text, "\n"]);
            observation.text.extend([&line.plain, "\n"]);
            observation.elements.extend(line.elements);
        } else if !after_gap {
            observation.snapshot.extend([if line.distance < 0 { ABOVE } else { BELOW }, "\n"]);
            observation.truncated = true;
            observation.next_cursor.get_or_insert_with(|| Cursor { marks: line.marks, skip }.to_string());
        }
        after_gap = line.gap;
    }
    observation.snapshot.pop();
    observation
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn random_lines(random: &mut StdRng) -> Vec<Line> {
        let line = |index| Line {
            text: format!("<{index}{}>", "é word".repeat(random.random_range(0..90))),
            distance: random.random_range(-900..900),
            marks: vec![(1, index)],
            ..Line::default()
        };
        (0..30).map(line).collect()
    }

    #[test]
    fn the_budget_holds_and_every_cut_is_announced() {
        let mut random = StdRng::seed_from_u64(4);
        for _ in 0..500 {
            let (lines, budget) = (random_lines(&mut random), random.random_range(200..10_000));
            let cut = nearest(lines.clone(), budget);
            assert!(cut.snapshot.chars().count() <= budget);
            assert_eq!(cut.truncated, lines.iter().any(|line| !cut.snapshot.contains(&line.text)));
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
                assert!(page.snapshot.chars().count() <= budget);
                read += &page.snapshot.replace(BELOW, "").replace('\n', "");
                next = page.next_cursor;
            }
            assert_eq!(read, lines.iter().map(|line| &*line.text).collect::<String>());
        }
    }
}

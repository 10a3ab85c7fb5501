//! The straight lines that a page draws, and where its texts start.

use itertools::Itertools;
use pdf_inspector::PageRotation;

use super::lines::Span;
use super::paint::{Paint, Shape, TextStart};

/// In points. No line is thicker, and the borders of neighbouring cells are no further apart.
pub const THICKNESS: f32 = 3.0;

/// A horizontal line at a height, or a vertical one at a distance from the left.
#[derive(Clone, Copy)]
pub struct Rule {
    pub at: f32,
    pub span: Span,
}

pub struct Drawing {
    pub horizontals: Vec<Rule>,
    pub verticals: Vec<Rule>,
    /// The tops and bottoms of shaded areas.
    pub edges: Vec<Rule>,
    pub starts: Vec<TextStart>,
}

/// Pieces that meet become one rule.
fn joined(pieces: Vec<Rule>) -> Vec<Rule> {
    let pieces = pieces.into_iter().sorted_by(|one, other| one.at.total_cmp(&other.at)).collect_vec();
    let join = |level: &[Rule]| {
        let level = level.iter().copied().sorted_by(|one, other| one.span.0.total_cmp(&other.span.0));
        level.coalesce(|one, next| match next.span.0 < one.span.1 + THICKNESS {
            true => Ok(Rule { span: one.span.with(next.span), ..one }),
            false => Err((one, next)),
        })
    };
    pieces.chunk_by(|one, next| next.at - one.at < THICKNESS / 2.0).flat_map(join).collect()
}

impl Drawing {
    /// The library turns a page whose text runs sideways.
    pub fn of(Paint { shapes, mut starts }: Paint, rotation: PageRotation) -> Self {
        let (mut horizontals, mut verticals, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        for Shape { across, up, is_filled } in shapes {
            let (across, up) = match rotation {
                PageRotation::Upright => (across, up),
                PageRotation::Ccw => (up, Span(-across.1, -across.0)),
                PageRotation::Cw => (Span(-up.1, -up.0), across),
            };
            match (across.width() < THICKNESS, up.width() < THICKNESS) {
                (false, true) => horizontals.push(Rule { at: up.middle(), span: across }),
                (true, false) => verticals.push(Rule { at: across.middle(), span: up }),
                (false, false) if is_filled => edges.extend([up.0, up.1].map(|at| Rule { at, span: across })),
                _ => {}
            }
        }
        for TextStart { x, y, .. } in &mut starts {
            (*x, *y) = match rotation {
                PageRotation::Upright => (*x, *y),
                PageRotation::Ccw => (*y, -*x),
                PageRotation::Cw => (-*y, *x),
            };
        }
        Self { horizontals: joined(horizontals), verticals: joined(verticals), edges: joined(edges), starts }
    }
}

//! The straight lines that a page draws.

use itertools::Itertools;
use lopdf::content::Operation;
use lopdf::{Dictionary, Document, Object, ObjectId};
use pdf_inspector::PageRotation;

use super::lines::Span;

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
}

/// The box around a stroke or a filled path.
pub struct Shape {
    across: Span,
    up: Span,
    is_filled: bool,
}

type Point = (f32, f32);
type Matrix = [f32; 6];

fn apply([a, b, c, d, e, f]: Matrix, (x, y): Point) -> Point {
    (a * x + c * y + e, b * x + d * y + f)
}

fn numbers(objects: &[Object]) -> Vec<f32> {
    objects.iter().filter_map(|object| object.as_float().ok()).collect()
}

/// The corner of what the page shows, from which the places of its texts are counted.
fn origin(document: &Document, page: ObjectId) -> Point {
    let parent = |node: &&Dictionary| document.get_dictionary(node.get(b"Parent").ok()?.as_reference().ok()?).ok();
    let corner = |name: &[u8]| {
        let mut nodes = std::iter::successors(document.get_dictionary(page).ok(), parent).take(32);
        let area = nodes.find_map(|node| node.get_deref(name, document).ok()?.as_array().ok())?;
        let [left, bottom, right, top] = numbers(area)[..] else { return None };
        Some((left.min(right), bottom.min(top)))
    };
    let corners = [corner(b"MediaBox"), corner(b"CropBox")].into_iter().flatten();
    corners.reduce(|one, other| (one.0.max(other.0), one.1.max(other.1))).unwrap_or_default()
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

fn shape_of(points: &[Point]) -> Option<Shape> {
    let shapes = points.iter().map(|(x, y)| Shape { across: Span(*x, *x), up: Span(*y, *y), is_filled: true });
    shapes.reduce(|one, next| Shape { across: one.across.with(next.across), up: one.up.with(next.up), ..one })
}

pub fn shapes_of(operations: &[Operation], document: &Document, page: ObjectId) -> Vec<Shape> {
    let (left, bottom) = origin(document, page);
    let (mut matrix, mut saved): (Matrix, Vec<Matrix>) = ([1.0, 0.0, 0.0, 1.0, -left, -bottom], Vec::new());
    let (mut shapes, mut path) = (Vec::new(), Vec::<Vec<Point>>::new());
    for operation in operations {
        match (operation.operator.as_str(), &numbers(&operation.operands)[..]) {
            ("q", _) => saved.push(matrix),
            ("Q", _) => matrix = saved.pop().unwrap_or(matrix),
            ("cm", &[a, b, c, d, e, f]) => {
                let turn = [matrix[0], matrix[1], matrix[2], matrix[3], 0.0, 0.0];
                let (across, up, shift) = (apply(turn, (a, b)), apply(turn, (c, d)), apply(matrix, (e, f)));
                matrix = [across.0, across.1, up.0, up.1, shift.0, shift.1];
            }
            ("m", &[x, y]) | ("c" | "v" | "y", &[.., x, y]) => path.push(vec![apply(matrix, (x, y))]),
            ("l", &[x, y]) if let Some(points) = path.last_mut() => points.push(apply(matrix, (x, y))),
            ("h", _) if let Some(points) = path.last_mut() => points.push(points[0]),
            ("re", &[x, y, width, height]) => {
                let corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)];
                path.push(corners.map(|corner| apply(matrix, corner)).into());
            }
            ("S" | "s" | "B" | "B*" | "b" | "b*", _) => {
                let strokes = path.iter().flat_map(|points| points.windows(2)).filter_map(shape_of);
                shapes.extend(strokes.map(|stroke| Shape { is_filled: false, ..stroke }));
                path.clear();
            }
            ("f" | "F" | "f*", _) => shapes.extend(path.drain(..).filter_map(|points| shape_of(&points))),
            ("n", _) => path.clear(),
            _ => {}
        }
    }
    shapes
}

impl Drawing {
    /// The library turns a page whose text runs sideways.
    pub fn of(shapes: Vec<Shape>, rotation: PageRotation) -> Self {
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
        Self { horizontals: joined(horizontals), verticals: joined(verticals), edges: joined(edges) }
    }
}

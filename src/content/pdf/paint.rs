//! Following a page's operators to the places where they paint.

use std::collections::BTreeSet;

use lopdf::content::Operation;
use lopdf::{Dictionary, Document, Object, ObjectId};

use super::lines::Span;

/// The box around a stroke or a filled path.
pub struct Shape {
    pub across: Span,
    pub up: Span,
    pub is_filled: bool,
}

/// Where a text is placed by itself, as that of each cell is.
pub struct TextStart {
    pub x: f32,
    pub y: f32,
    pub glyphs: usize,
}

#[derive(Default)]
pub struct Paint {
    pub shapes: Vec<Shape>,
    pub starts: Vec<TextStart>,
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

/// What `inner` does, and then what `outer` does.
fn product(outer: Matrix, [a, b, c, d, e, f]: Matrix) -> Matrix {
    let turn = [outer[0], outer[1], outer[2], outer[3], 0.0, 0.0];
    let (across, up, shift) = (apply(turn, (a, b)), apply(turn, (c, d)), apply(outer, (e, f)));
    [across.0, across.1, up.0, up.1, shift.0, shift.1]
}

fn bytes_in(shown: &Object) -> usize {
    shown.as_array().map_or(shown.as_str().map_or(0, <[u8]>::len), |parts| parts.iter().map(bytes_in).sum())
}

fn shape_of(points: &[Point]) -> Option<Shape> {
    let shapes = points.iter().map(|(x, y)| Shape { across: Span(*x, *x), up: Span(*y, *y), is_filled: true });
    shapes.reduce(|one, next| Shape { across: one.across.with(next.across), up: one.up.with(next.up), ..one })
}

pub fn paint_of(
    operations: &[Operation],
    two_byte_fonts: &BTreeSet<Vec<u8>>,
    document: &Document,
    page: ObjectId,
) -> Paint {
    let (left, bottom) = origin(document, page);
    let (mut matrix, mut saved): (Matrix, Vec<Matrix>) = ([1.0, 0.0, 0.0, 1.0, -left, -bottom], Vec::new());
    let (mut shapes, mut path) = (Vec::new(), Vec::<Vec<Point>>::new());
    let (mut starts, mut line, mut is_placed, mut code_length) = (Vec::<TextStart>::new(), None::<Matrix>, false, 1);
    for operation in operations {
        match (operation.operator.as_str(), &numbers(&operation.operands)[..]) {
            ("q", _) => saved.push(matrix),
            ("Q", _) => matrix = saved.pop().unwrap_or(matrix),
            ("cm", &[a, b, c, d, e, f]) => matrix = product(matrix, [a, b, c, d, e, f]),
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
            ("BT", _) => (line, is_placed) = (Some([1.0, 0.0, 0.0, 1.0, 0.0, 0.0]), true),
            ("Tm", &[a, b, c, d, e, f]) => (line, is_placed) = (Some([a, b, c, d, e, f]), true),
            // Some writers move along a line glyph by glyph.
            ("Td" | "TD", &[x, y]) => {
                (line, is_placed) = (line.map(|line| product(line, [1.0, 0.0, 0.0, 1.0, x, y])), is_placed || y != 0.0)
            }
            ("T*" | "'" | "\"", _) => line = None,
            ("Tf", _) if let Some(Object::Name(font)) = operation.operands.first() => {
                code_length = 1 + usize::from(two_byte_fonts.contains(font))
            }
            ("Tj" | "TJ", _) if let Some(line) = line => {
                let (x, y) = apply(matrix, (line[4], line[5]));
                starts.extend(std::mem::take(&mut is_placed).then_some(TextStart { x, y, glyphs: 0 }));
                let glyphs = operation.operands.iter().map(bytes_in).sum::<usize>() / code_length;
                starts.last_mut().into_iter().for_each(|start| start.glyphs += glyphs);
            }
            _ => {}
        }
    }
    Paint { shapes, starts }
}

//! A frame, and where it lies.

use std::sync::Arc;

use serde::Deserialize;

use crate::redact::Redactor;
use crate::types::Element;

#[derive(Debug)]
pub struct Frame {
    pub id: String,
    pub session: String,
    /// The target id of its tab.
    pub tab: String,
    /// The frame around it, and the handle of its element there.
    pub parent: Option<(Arc<Frame>, usize)>,
    pub depth: usize,
}

/// Where a frame's content lies in the frame around it, or in the viewport.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Placement {
    x: f64,
    y: f64,
    scale: f64,
}

impl Placement {
    pub const TOP: Self = Self { x: 0.0, y: 0.0, scale: 1.0 };

    pub fn then(self, inner: Self) -> Self {
        Self { x: self.x + inner.x * self.scale, y: self.y + inner.y * self.scale, scale: self.scale * inner.scale }
    }

    pub fn apply(self, [x, y, width, height]: [f64; 4]) -> [f64; 4] {
        [self.x + x * self.scale, self.y + y * self.scale, width * self.scale, height * self.scale]
    }
}

#[derive(Debug, Deserialize)]
pub struct FrameElement {
    pub handle: usize,
    pub name: String,
    pub r#box: [f64; 4],
    #[serde(flatten)]
    pub placement: Placement,
}

/// The frames around a frame, innermost first.
pub fn outward(frame: &Arc<Frame>) -> impl Iterator<Item = &(Arc<Frame>, usize)> {
    std::iter::successors(frame.parent.as_ref(), |(parent, _)| parent.parent.as_ref())
}

pub fn top_of(frame: &Arc<Frame>) -> &Arc<Frame> {
    outward(frame).last().map_or(frame, |(top, _)| top)
}

/// Makes an element fit to leave the page: with its box in the viewport, and no secret in its texts.
pub fn export(element: &mut Element, redactor: &Redactor, placement: Placement) {
    element.r#box = placement.apply(element.r#box.map(f64::from)).map(|number| number.round() as i32);
    let optional =
        [&mut element.hint, &mut element.mark, &mut element.value, &mut element.url, &mut element.placeholder];
    for text in optional.into_iter().flatten().chain([&mut element.name]).chain(element.options.iter_mut().flatten()) {
        redactor.in_place(text);
    }
}

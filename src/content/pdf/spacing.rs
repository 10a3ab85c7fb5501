//! Rewriting letter spacing that moves text on to another column, as Acrobat's Distiller writes it.
//!
//! The library gives one place for such a text, and one for each part of a text with explicit gaps.

use std::collections::BTreeSet;

use itertools::Itertools;
use lopdf::Object;
use lopdf::content::Operation;

#[derive(Default, Clone, Copy)]
struct State {
    font_size: f32,
    has_two_byte_codes: bool,
    letter_spacing: f32,
    word_spacing: f32,
}

impl State {
    fn is_wide(&self) -> bool {
        self.font_size > 0.0 && self.letter_spacing.max(0.0) + self.word_spacing.max(0.0) > self.font_size
    }

    /// Each glyph by itself, and after it its gap in thousandths of an em.
    fn with_gaps(&self, shown: &Object) -> Vec<Object> {
        let glyph = |code: &[u8]| {
            let spacing = self.letter_spacing + if code == b" " { self.word_spacing } else { 0.0 };
            [Object::String(code.into(), lopdf::StringFormat::Hexadecimal), (-1000.0 * spacing / self.font_size).into()]
        };
        match shown {
            Object::String(codes, _) => {
                codes.chunks(1 + usize::from(self.has_two_byte_codes)).flat_map(glyph).collect()
            }
            Object::Array(parts) => parts.iter().flat_map(|part| self.with_gaps(part)).collect(),
            other => vec![other.clone()],
        }
    }

    fn show(&self, shown: &Object) -> [Operation; 5] {
        // The page's own gap after a glyph may take its spacing back.
        let parts = self.with_gaps(shown);
        let parts =
            parts.chunk_by(|one, next| one.as_float().is_ok() && next.as_float().is_ok()).map(|run| match run {
                [only] => only.clone(),
                gaps => gaps.iter().filter_map(|gap| gap.as_float().ok()).sum::<f32>().into(),
            });
        let operations = [
            ("Tc", 0.into()),
            ("Tw", 0.into()),
            ("TJ", parts.collect_vec().into()),
            ("Tc", self.letter_spacing.into()),
            ("Tw", self.word_spacing.into()),
        ];
        operations.map(|(operator, operand): (_, Object)| Operation::new(operator, vec![operand]))
    }
}

/// Nothing if the page has no such spacing.
pub fn with_explicit_gaps(operations: Vec<Operation>, two_byte_fonts: &BTreeSet<Vec<u8>>) -> Option<Vec<Operation>> {
    let (mut state, mut saved, mut rewritten, count) = (State::default(), Vec::new(), Vec::new(), operations.len());
    for operation in operations {
        let number = operation.operands.last().and_then(|last| last.as_float().ok()).unwrap_or(0.0);
        match (operation.operator.as_str(), &operation.operands[..]) {
            ("q", _) => saved.push(state),
            ("Q", _) => state = saved.pop().unwrap_or(state),
            ("Tf", [Object::Name(font), _]) => {
                (state.font_size, state.has_two_byte_codes) = (number, two_byte_fonts.contains(font))
            }
            ("Tc", _) => state.letter_spacing = number,
            ("Tw", _) => state.word_spacing = number,
            ("Tj" | "TJ", [shown]) if state.is_wide() => {
                rewritten.extend(state.show(shown));
                continue;
            }
            _ => {}
        }
        rewritten.push(operation);
    }
    (rewritten.len() > count).then_some(rewritten)
}

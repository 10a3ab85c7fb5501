//! Drawing on screenshots. Nothing is ever drawn into a page.

use std::sync::Arc;

use font8x8::legacy::BASIC_LEGACY;
use image::{Rgb, RgbImage};

use crate::error::Result;
use crate::picture::repaint;
use crate::types::{Element, ElementState};

const MASK: Rgb<u8> = Rgb([40, 40, 40]);
const WHITE: Rgb<u8> = Rgb([255, 255, 255]);
const MARKS: [Rgb<u8>; 4] = [Rgb([200, 0, 60]), Rgb([0, 80, 200]), Rgb([0, 110, 50]), Rgb([130, 40, 170])];
/// Glyphs are 8 pixels square, and drawn half as large again.
const GLYPH: i32 = 12;

fn fill(image: &mut RgbImage, [x, y, width, height]: [i32; 4], colour: Rgb<u8>) {
    for row in y.max(0)..y.saturating_add(height).min(image.height() as i32) {
        for column in x.max(0)..x.saturating_add(width).min(image.width() as i32) {
            image.put_pixel(column as u32, row as u32, colour);
        }
    }
}

pub async fn mask(jpeg: Vec<u8>, boxes: Vec<[f64; 4]>) -> Result<Vec<u8>> {
    repaint(jpeg, move |image| {
        for [x, y, width, height] in boxes {
            fill(image, [x - 2.0, y - 2.0, width + 4.0, height + 4.0].map(|number| number as i32), MASK);
        }
    })
    .await
}

/// Outlines each element that is in the picture, and writes its ref at its corner.
pub async fn draw_refs(jpeg: Vec<u8>, elements: Vec<Arc<Element>>) -> Result<Vec<u8>> {
    repaint(jpeg, move |image| {
        let (right, bottom) = (image.width() as i32, image.height() as i32);
        let shown = elements.iter().filter(|element| {
            let [x, y, width, height] = element.r#box;
            let is_drawn = !element.is(ElementState::OnHover) && !matches!(&*element.role, "list" | "table");
            is_drawn && x < right && y < bottom && x.saturating_add(width) > 0 && y.saturating_add(height) > 0
        });
        for (element, colour) in shown.zip(MARKS.into_iter().cycle()) {
            let [x, y, width, height] = element.r#box.map(|number| number.clamp(-100_000, 100_000));
            for edge in [[x, y, width, 1], [x, y + height, width, 1], [x, y, 1, height], [x + width, y, 1, height]] {
                fill(image, edge, colour);
            }
            let (left, top) = (x.max(0), (y - GLYPH - 1).max(0));
            fill(image, [left, top, GLYPH * element.r#ref.len() as i32, GLYPH + 1], colour);
            for (byte, start) in element.r#ref.bytes().zip((left..).step_by(GLYPH as usize)) {
                let glyph = BASIC_LEGACY[usize::from(byte & 0x7f)];
                let pixels = (0..GLYPH).flat_map(|row| (0..GLYPH).map(move |column| (row, column)));
                for (row, column) in
                    pixels.filter(|(row, column)| glyph[(row * 8 / GLYPH) as usize] >> (column * 8 / GLYPH) & 1 == 1)
                {
                    fill(image, [start + column, top + 1 + row, 1, 1], WHITE);
                }
            }
        }
    })
    .await
}

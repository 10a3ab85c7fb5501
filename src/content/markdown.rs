//! Making Markdown of HTML, and cutting it into pieces.

pub fn to_markdown(html: &str) -> std::io::Result<String> {
    use htmd::options::{BulletListMarker, Options};
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    htmd::HtmlToMarkdown::builder().options(options).build().convert(html)
}

/// Markdown cut into pieces of about `size` bytes, between records where it can be. A table that is cut repeats
/// its header.
pub fn pieces(markdown: &str, size: usize) -> Vec<String> {
    let (mut pieces, mut rest, mut header) = (Vec::new(), markdown, String::new());
    while rest.len() > size {
        let window = &rest[..rest.floor_char_boundary(size)];
        let breaks = ["\n#", "\n- ", "\n\n", "\n", " "];
        let end = breaks
            .iter()
            .find_map(|mark| window.rfind(mark).filter(|at| *at > size / 2))
            .map_or(window.len(), |at| at + 1);
        let piece = header + &rest[..end];
        rest = &rest[end..];
        let table: Vec<&str> = piece.lines().rev().take_while(|line| line.starts_with('|')).collect();
        header = match table[..] {
            [.., rule, names]
                if rest.starts_with('|') && rule.contains("--") && rule.len() + names.len() < size / 4 =>
            {
                format!("{names}\n{rule}\n")
            }
            _ => String::new(),
        };
        pieces.push(piece);
    }
    pieces.push(header + rest);
    pieces
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    #[test]
    fn every_row_is_in_exactly_one_piece_under_its_header() {
        let mut random = StdRng::seed_from_u64(8);
        for _ in 0..100 {
            let rows: Vec<String> =
                (0..200).map(|row| format!("| <{row}> | {} |\n", "é".repeat(random.random_range(0..40)))).collect();
            let pieces = super::pieces(
                &format!("| Id | Name |\n| -- | -- |\n{}", rows.concat()),
                random.random_range(400..3000),
            );
            assert!(pieces.iter().all(|piece| piece.starts_with("| Id | Name |\n| -- | -- |\n")));
            assert!(rows.iter().all(|row| pieces.iter().filter(|piece| piece.contains(row)).count() == 1));
        }
    }
}

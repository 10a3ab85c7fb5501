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

/// A mail's text, with its links. Nothing in it is escaped, since codes and addresses are copied from it.
pub fn mail_to_text(html: &str) -> std::io::Result<String> {
    use pulldown_cmark::{Event, Parser, Tag, TagEnd};
    let markdown =
        htmd::HtmlToMarkdown::builder().skip_tags(vec!["head", "style", "script", "img"]).build().convert(html)?;
    let (mut text, mut link) = (String::new(), String::new());
    for event in Parser::new(&markdown) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => text += &part,
            Event::Start(Tag::Link { dest_url, .. }) => (text, link) = (text + "[", dest_url.into_string()),
            Event::End(TagEnd::Link) => text += &format!("]({link})"),
            Event::Start(Tag::Item) => text += "- ",
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Item | TagEnd::List(_)) => text += "\n",
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::CodeBlock) => text += "\n\n",
            _ => {}
        }
    }
    Ok(text)
}

/// Stands on a line of its own before each card of a page that is read for cutting.
pub const RECORD_MARK: char = '\u{2063}';

/// The headings and the table's header that are in force at the end of `piece`, for the one that follows.
fn context_after(piece: &str, rest: &str, size: usize) -> String {
    let (mut headings, mut is_code): (Vec<&str>, _) = (Vec::new(), false);
    let level = |line: &str| {
        Some(line.bytes().take_while(|byte| *byte == b'#').count())
            .filter(|level| *level > 0 && line[*level..].starts_with(' '))
    };
    let mut in_card = false;
    for line in piece.lines() {
        is_code ^= line.starts_with("```");
        // The first heading after a mark is its card's own.
        in_card |= line.starts_with(RECORD_MARK);
        if let Some(own) = level(line).filter(|_| !is_code).filter(|_| !std::mem::take(&mut in_card)) {
            headings.retain(|outer| level(outer) < Some(own));
            headings.push(line);
        }
    }
    headings.retain(|outer| level(rest.trim_start()).is_none_or(|next| level(outer) < Some(next)));
    let table: Vec<&str> = piece.lines().rev().take_while(|line| line.starts_with('|')).collect();
    let header = match table[..] {
        [.., rule, names] if rest.starts_with('|') && rule.chars().all(|c| "|-: ".contains(c)) => {
            format!("{names}\n{rule}\n")
        }
        _ => String::new(),
    };
    let context = headings.iter().map(|heading| format!("{heading}\n\n")).collect::<String>() + &header;
    [context, header].into_iter().find(|context| context.len() < size / 2).unwrap_or_default()
}

/// Markdown cut into pieces of about `size` bytes, between records where it can be. Each piece begins with the
/// headings that it stands under, and a table that is cut repeats its header.
pub fn pieces(markdown: &str, size: usize) -> Vec<String> {
    let (mut pieces, mut rest, mut context) = (Vec::new(), markdown, String::new());
    while rest.len() > size {
        let window = &rest[..rest.floor_char_boundary(size)];
        let breaks = ["\n\u{2063}", "\n#", "\n- ", "\n\n", "\n", " "];
        let end = breaks
            .iter()
            .find_map(|mark| window.rfind(mark).filter(|at| *at > size / 2))
            .map_or(window.len(), |at| at + 1);
        let piece = context + &rest[..end];
        rest = &rest[end..];
        context = context_after(&piece, rest, size);
        pieces.push(piece);
    }
    pieces.push(context + rest);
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
                &format!("## Ost\n\n| Id | Name |\n| - | - |\n{}", rows.concat()),
                random.random_range(400..3000),
            );
            assert!(pieces.iter().all(|piece| piece.starts_with("## Ost\n\n| Id | Name |\n| - | - |\n")));
            assert!(rows.iter().all(|row| pieces.iter().filter(|piece| piece.contains(row)).count() == 1));
        }
    }
}

//! Rows of cells as a table in Markdown.

/// The first row is the header.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let line = |cells: &[String]| {
        let cell = |at: usize| {
            cells
                .get(at)
                .map_or(String::new(), |cell| cell.trim().replace('|', "\\|").replace('\r', "").replace('\n', "<br>"))
        };
        format!("| {} |\n", (0..width).map(cell).collect::<Vec<_>>().join(" | "))
    };
    let Some((head, body)) = rows.split_first() else { return String::new() };
    [line(head), line(&vec!["---".into(); width])].into_iter().chain(body.iter().map(|row| line(row))).collect()
}

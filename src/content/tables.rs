//! Rows of cells as a table in Markdown.

/// The first row is the header. Blank rows are left out.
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
    let mut rows = rows.iter().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    let Some(head) = rows.next() else { return String::new() };
    [line(head), line(&vec!["---".into(); width])].into_iter().chain(rows.map(|row| line(row))).collect()
}

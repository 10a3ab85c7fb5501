//! Giving each row of a table the cells that reach down into it from above.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::types::{Container, ContainerRole, Lead, Node, Snapshot, TextSpan};

fn column_of(span: &TextSpan) -> Option<usize> {
    span.cell?.column
}

fn spread_in(table: &mut Container) {
    // By column, each with how many more rows it reaches.
    let mut open: BTreeMap<usize, (TextSpan, u16)> = BTreeMap::new();
    let rows = table.nodes.iter_mut().filter_map(|node| match node {
        Node::Container(record) => match record.nodes.first_mut() {
            Some(Node::Line(row)) if row.lead == Some(Lead::Row) => Some(row),
            _ => None,
        },
        _ => None,
    });
    for row in rows {
        let mut spans = std::mem::take(&mut row.spans).into_vec();
        // A span ends early with its group of rows.
        open.retain(|column, (_, left)| *left > 0 && spans.iter().all(|span| column_of(span) != Some(*column)));
        let own: Vec<_> = spans
            .iter()
            .filter_map(|span| {
                span.cell?.rows_below.zip(column_of(span)).map(|(left, column)| (column, (span.clone(), left)))
            })
            .collect();
        for (column, (span, left)) in &mut open {
            spans.insert(
                spans.iter().position(|other| column_of(other) > Some(*column)).unwrap_or(spans.len()),
                span.clone(),
            );
            *left -= 1;
        }
        open.extend(own);
        row.spans = spans.into();
    }
}

fn spread_under(nodes: &mut [Node]) {
    for node in nodes {
        let Node::Container(container) = node else { continue };
        if container.role == ContainerRole::Table {
            spread_in(container);
        }
        spread_under(&mut container.nodes);
    }
}

/// A page with no such cell is not copied.
pub fn with_whole_rows(mut page: Arc<Snapshot>) -> Arc<Snapshot> {
    if page.lines().flat_map(|line| &line.spans).any(|span| span.cell.is_some_and(|cell| cell.rows_below.is_some())) {
        spread_under(&mut Arc::make_mut(&mut page).nodes);
    }
    page
}

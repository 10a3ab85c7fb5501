//! Putting lines into their containers.

use serde::Deserialize;

use super::lines::PlacedLine;
use crate::types::{Container, ContainerRole, Emphasis, Node, RECORD_MARK, Side};

/// Deeper containers count as part of the one around them. A tree is stored as JSON, whose depth is limited.
const DEEPEST: usize = 24;

#[derive(Deserialize)]
pub struct RawContainer {
    pub role: ContainerRole,
    /// The number of the one around it, which comes earlier.
    pub parent: Option<usize>,
    #[serde(default)]
    pub columns: Vec<String>,
    pub emphasis: Option<Emphasis>,
    #[serde(default)]
    pub is_footer: bool,
    #[serde(default)]
    pub is_resumed: bool,
}

impl RawContainer {
    pub fn plain(role: ContainerRole, parent: Option<usize>) -> Self {
        Self { role, parent, columns: Vec::new(), emphasis: None, is_footer: false, is_resumed: false }
    }
}

/// The containers of all frames of one observation.
#[derive(Default)]
pub struct Containers(Vec<RawContainer>);

impl Containers {
    /// Returns the number of the container that its lines go in.
    pub fn add(&mut self, container: RawContainer) -> Option<usize> {
        if self.path_to(container.parent).len() >= DEEPEST {
            return container.parent;
        }
        self.0.push(container);
        Some(self.0.len() - 1)
    }

    /// The most that the marks of its records can add to a line.
    pub fn marking_of(&self, innermost: Option<usize>) -> usize {
        let around = std::iter::successors(innermost, |number| self.0[*number].parent).map(|number| &self.0[number]);
        let records = around.filter(|container| container.role == ContainerRole::Record);
        records
            .map(|record| RECORD_MARK.len() + record.emphasis.as_ref().map_or(0, |own| own.to_string().len() + 1))
            .sum()
    }

    /// Outermost first.
    fn path_to(&self, innermost: Option<usize>) -> Vec<usize> {
        let mut path: Vec<usize> = std::iter::successors(innermost, |number| self.0[*number].parent).collect();
        path.reverse();
        path
    }

    pub fn fill(&self, lines: Vec<PlacedLine>) -> Vec<Node> {
        let (mut top, mut open) = (Vec::new(), Vec::<usize>::new());
        for placed in lines {
            let path = self.path_to(placed.container);
            let shared = path.iter().zip(&open).take_while(|(one, other)| one == other).count();
            let mut nodes = &mut top;
            for (depth, number) in path.iter().enumerate() {
                if depth >= shared {
                    let RawContainer { role, ref columns, ref emphasis, is_footer, is_resumed, .. } = self.0[*number];
                    let (columns, emphasis) = (columns.clone(), emphasis.clone());
                    // Most records are one line.
                    nodes.push(Node::Container(Container {
                        role,
                        columns,
                        emphasis,
                        is_footer,
                        is_resumed,
                        nodes: Vec::with_capacity(1),
                    }));
                }
                let Some(Node::Container(inner)) = nodes.last_mut() else {
                    unreachable!("an open container comes last")
                };
                nodes = &mut inner.nodes;
            }
            let side = if placed.distance < 0 { Side::Above } else { Side::Below };
            nodes.push(if placed.gap { Node::Gap(side) } else { Node::Line(placed.line) });
            open = path;
        }
        top
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::types::{Line, Snapshot};

    #[test]
    fn any_nesting_keeps_every_line_in_order_and_can_be_stored() {
        let mut random = StdRng::seed_from_u64(10);
        for _ in 0..50 {
            let (mut containers, mut numbers) = (Containers::default(), vec![None]);
            for _ in 0..200 {
                let parent = numbers[numbers.len() - random.random_range(1..=numbers.len().min(3))];
                numbers.push(containers.add(RawContainer::plain(ContainerRole::Record, parent)));
            }
            let texts: Vec<String> = (0..100).map(|number| number.to_string()).collect();
            let line = |text: &String| PlacedLine {
                line: Line::note(text.clone()),
                container: numbers[random.random_range(0..numbers.len())],
                ..PlacedLine::default()
            };
            let tree = Snapshot { url: String::new(), nodes: containers.fill(texts.iter().map(line).collect()) };
            let stored: Snapshot = serde_json::from_str(&serde_json::to_string(&tree).unwrap()).unwrap();
            assert_eq!(stored.lines().map(Line::reading).collect::<Vec<_>>(), texts);
        }
    }
}

//! Steps stored in format 1 have only the text of their pages. This is the one place that reads such text, to give
//! them trees. Those have lines, headings and controls, and no containers.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use url::Url;

use crate::types::{Element, Lead, Line, Node, Part, Side, Snapshot, Step, StepObservation, StepTrees};

const TEXT: &str = r#""(?:[^"\\]|\\.)*""#;

pub fn trees_from_text(step: &Step) -> StepTrees {
    StepTrees { before: tree_of(&step.observation), after: step.final_observation.as_ref().map(tree_of) }
}

fn tree_of(page: &StepObservation) -> Arc<Snapshot> {
    let node = |text: &str| {
        let gap = [Side::Above, Side::Below].into_iter().find(|side| side.marker() == text);
        gap.map_or_else(|| Node::Line(line_of(text, &page.url)), Node::Gap)
    };
    Arc::new(Snapshot { url: page.url.clone(), nodes: page.snapshot.lines().map(node).collect() })
}

fn line_of(text: &str, page_url: &str) -> Line {
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        let value = format!(r"{TEXT}|\[(?:{TEXT}|[^\]])*\]|(?:sideways )?\S+(?: of \d+px)?");
        let fields = format!(r"(?: (?:url=(?<url>\S+)|value=(?<value>{TEXT})|\w+=(?:{value})))*");
        Regex::new(&format!(r"(?<role>\w+) (?<name>{TEXT}) \[ref=(?<ref>\w+)\]{fields}(?: \((?<states>[a-z, ]+)\))?"))
            .unwrap()
    });
    let mut leads = (1..=6).map(Lead::Heading).chain([Lead::Row, Lead::Alert, Lead::Dialog, Lead::AlertDialog]);
    let (lead, rest) =
        leads.find_map(|lead| Some((lead, text.strip_prefix(lead.marker())?.strip_prefix(' ')?))).unzip();
    let (text, mut parts, mut end) = (rest.unwrap_or(text), Vec::new(), 0);
    let words = |text: &str| Part::Text(text.trim().into());
    for found in CONTROL.captures_iter(text) {
        let field = |name: &str| found.name(name).map(|field| field.as_str());
        let states = field("states").into_iter().flat_map(|states| states.split(", "));
        let element = Element {
            r#ref: found["ref"].into(),
            role: found["role"].into(),
            name: serde_json::from_str(&found["name"]).unwrap_or_default(),
            value: field("value").and_then(|value| serde_json::from_str(value).ok()),
            url: field("url").and_then(|url| Some(Url::parse(page_url).ok()?.join(url).ok()?.into())),
            states: states.filter_map(|state| serde_json::from_value(state.into()).ok()).collect(),
            ..Element::default()
        };
        parts.extend([words(&text[end..found.get_match().start()]), Part::Control(Arc::new(element))]);
        end = found.get_match().end();
    }
    parts.push(words(&text[end..]));
    Line::of(lead, parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_of_a_stored_text_is_written_as_that_text() {
        let lines = [
            "## Orders link \"All \\\"new\\\"\" [ref=e1] url=/orders?new=1 (current)",
            "| 7 | textbox \"Note\" [ref=e2] value=\"a (b)\" (required, invalid) | button \"Next\" [ref=e3] (disabled) |",
            "alert: Not saved",
            Side::Below.marker(),
        ];
        let page =
            StepObservation { url: "http://a.test/".into(), snapshot: lines.join("\n"), ..StepObservation::default() };
        let tree = tree_of(&page);
        assert_eq!(tree.text(), page.snapshot);
        assert_eq!((tree.headings(), tree.controls().count()), (vec!["Orders All \"new\"".to_owned()], 3));
        assert_eq!(tree.controls().filter(|control| control.is(crate::types::ElementState::Invalid)).count(), 1);
    }
}

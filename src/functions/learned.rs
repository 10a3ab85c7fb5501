//! Choosing among the rules that a run learned, and putting its inputs into them.

use serde_json::{Value, json};

use super::moves::Move;
use super::parameters::Parameters;
use super::program::{Inputs, PARAMETER};

/// A learned rule with inputs in place of their values; `None` if it picks a row that no input names.
fn with_parameters(rule: &Value, parameters: &Parameters) -> Option<Value> {
    fn visit(value: &mut Value, key: &str, parameters: &Parameters) {
        match value {
            Value::String(text) if matches!(key, "row" | "label" | "before" | "after" | "surroundings") => {
                *text = parameters.on_page(text)
            }
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, key, parameters)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| visit(field, key, parameters)),
            _ => {}
        }
    }
    let mut rule = rule.clone();
    visit(&mut rule, "", parameters);
    rule["value"]["row"].as_str().is_none_or(|row| PARAMETER.replace(row, "").is_empty()).then_some(rule)
}

/// The rules for the output's lists and for its other values, if every part has one.
pub fn learned_rules(
    parts: &[(String, &Value)],
    moves: &[Move],
    givers: &[&Move],
    parameters: &Parameters,
    inputs: &Inputs,
) -> Option<(Vec<Value>, Vec<Value>)> {
    let rule_of = |made: &Move, at: &str| {
        made.record.learned.iter().filter(|rule| rule["at"] == at).find_map(|rule| with_parameters(rule, parameters))
    };
    let (mut list_rules, mut value_rules) = (Vec::new(), Vec::new());
    for (at, part) in parts {
        if part.is_array() {
            let rules: Vec<Value> = givers.iter().map(|made| rule_of(made, at)).collect::<Option<_>>()?;
            let alike = rules.iter().all(|rule| rule["list"]["fields"] == rules[0]["list"]["fields"]);
            list_rules.push(rules.into_iter().next().filter(|_| alike)?);
        } else {
            // An output may repeat an input, under its name, beside what was read. Any other value has to be read.
            let echoed = inputs
                .iter()
                .find(|(name, value)| *part == *value && at.ends_with(&format!("/{name}")) && parts.len() > 1)
                .map(|(name, _)| json!({"at": at, "input": format!("{{{{{name}}}}}")}));
            value_rules.push(moves.last().and_then(|made| rule_of(made, at)).or(echoed)?);
        }
    }
    Some((list_rules, value_rules))
}

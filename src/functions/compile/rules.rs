//! Choosing among the rules that a run learned, and putting its inputs into them.

use serde_json::Value;

use super::actions::Performed;
use super::parameters::Parameters;
use crate::functions::program::{Inputs, PARAMETER, placeholder_of};
use crate::types::{Learned, Rule};

/// The rules that give a whole output.
pub struct OutputRules {
    pub lists: Vec<Rule>,
    pub values: Vec<Rule>,
}

/// A learned rule with inputs in place of their values; `None` if it picks a row that no input names.
fn with_parameters(mut rule: Rule, parameters: &Parameters) -> Option<Rule> {
    rule.page_texts_mut().for_each(|text| *text = parameters.on_page(text));
    let row = rule.value.as_ref().and_then(|value| value.row.as_ref());
    row.is_none_or(|row| PARAMETER.replace(row, "").is_empty()).then_some(rule)
}

/// The error says which part of the output has no rule. `givers` are the commands that handed over rows.
pub fn learned_rules(
    parts: &[(String, &Value)],
    performed: &[Performed],
    givers: &[&Performed],
    parameters: &Parameters,
    inputs: &Inputs,
) -> Result<OutputRules, String> {
    let rule_of = |made: &Performed, at: &str| {
        made.record.learned.iter().find_map(|learned| match learned {
            Learned::Rule(rule) if rule.at == at => with_parameters((**rule).clone(), parameters),
            _ => None,
        })
    };
    let (mut lists, mut values) = (Vec::new(), Vec::new());
    for (at, part) in parts {
        let lacking = || {
            let name = if at.is_empty() { "the output" } else { at };
            format!(
                "no rule gave back {name} exactly: it was computed, rewritten, empty, nested, or not on the last page"
            )
        };
        if part.is_array() {
            let rules: Vec<Rule> =
                givers.iter().map(|made| rule_of(made, at)).collect::<Option<_>>().ok_or_else(lacking)?;
            let fields: Vec<_> = rules.iter().map(|rule| rule.list.as_ref().map(|list| &list.fields)).collect();
            let are_alike = fields.windows(2).all(|pair| pair[0] == pair[1]);
            lists.push(rules.into_iter().next().filter(|_| are_alike).ok_or_else(lacking)?);
        } else {
            // An output may repeat an input, under its name, beside what was read. Any other value has to be read.
            let echoed = inputs
                .iter()
                .find(|(name, value)| *part == *value && at.ends_with(&format!("/{name}")) && parts.len() > 1)
                .map(|(name, _)| Rule { at: at.clone(), input: Some(placeholder_of(name)), value: None, list: None });
            values.push(performed.last().and_then(|made| rule_of(made, at)).or(echoed).ok_or_else(lacking)?);
        }
    }
    Ok(OutputRules { lists, values })
}

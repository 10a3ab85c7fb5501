//! The program of a call that a model had to finish.

use serde_json::Value;

use super::compile::{Parameters, Recording, Wish, compile, not_convertible};
use super::program::{ActionTemplate, Extraction, Inputs, Program};
use crate::error::Result;
use crate::types::Selection;

/// Whether an input is also something that the program types or opens whatever its inputs are.
fn repeats_a_constant(inputs: &Inputs, program: &Program) -> Result<bool> {
    let words = Parameters::new(inputs, &[])?;
    let actions = || program.steps.iter().filter_map(|step| step.action.as_ref());
    let addresses = actions().filter_map(ActionTemplate::url).chain([&*program.url]);
    let places = addresses.filter_map(|url| url.splitn(4, '/').nth(3).map(str::to_owned));
    let mut constants = actions().flat_map(ActionTemplate::entered).chain(places);
    Ok(constants.any(|constant| words.anywhere(&constant) != constant))
}

fn has_empty_list(output: &Value) -> bool {
    let is_empty = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
    is_empty(output) || output.as_object().is_some_and(|fields| fields.values().any(is_empty))
}

pub fn repair_of(recording: &Recording, inputs: &Inputs, old: Program) -> Result<Program> {
    if inputs.len() < old.parameters.len() {
        return Err(not_convertible("this call left out an input, whose steps the repair would lack"));
    }
    if repeats_a_constant(inputs, &old)? {
        return Err(not_convertible(
            "an input of this call equals a fixed value of the program, so their places cannot be told apart",
        ));
    }
    let reads_all = matches!(old.extraction, Extraction::Rules | Extraction::Code);
    if reads_all && recording.conclusion.output.as_ref().is_some_and(has_empty_list) {
        return Err(not_convertible("an empty list shows nothing to learn from"));
    }
    let selection = (old.extraction == Extraction::Rules).then_some(Selection::All);
    let wish = Wish { parameters: inputs.clone(), input_schema: old.input_schema.clone(), selection, filter: None };
    let Program { steps, extraction, extraction_reason, parameters, input_schema, downloads, .. } =
        compile(recording, &wish)?;
    Ok(Program {
        steps,
        extraction,
        extraction_reason,
        parameters,
        input_schema,
        downloads: downloads.max(old.downloads),
        ..old
    })
}

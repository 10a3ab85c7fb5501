//! Keeping a model's repair of a call as the function's next version.

use serde_json::Value;

use super::compile::{Parameters, compile, not_convertible};
use super::function::FunctionCall;
use super::program::{ActionTemplate, Extraction, Inputs, Program};
use super::recording::load_recording;
use crate::error::{Error, ErrorCode, Result};
use crate::store::Store;
use crate::store::runs::RunRow;
use crate::types::Conclusion;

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

/// Returns the new version's number.
pub async fn keep_repair(
    store: &Store,
    run: &RunRow,
    call: &FunctionCall,
    old: Program,
    conclusion: Conclusion,
) -> Result<i32> {
    if repeats_a_constant(&call.inputs, &old)? {
        return Err(not_convertible(
            "an input of this call equals a fixed value of the program, so their places cannot be told apart",
        ));
    }
    let recording = load_recording(store, run, conclusion).await?;
    let Program { steps, extraction, parameters, .. } = compile(&recording, call.inputs.clone())?;
    if old.extraction == Extraction::Rules && recording.conclusion.output.as_ref().is_some_and(has_empty_list) {
        return Err(not_convertible("an empty list shows nothing to learn from"));
    }
    let program = serde_json::to_value(Program { steps, extraction, parameters, ..old })?;
    let added = store.add_version(&call.id, Some(call.version), &program, "healed", Some(&run.id)).await?;
    added.ok_or_else(|| Error::conflict(ErrorCode::Superseded, "the function already has a newer version"))
}

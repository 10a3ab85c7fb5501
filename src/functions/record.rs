//! Making a program from a run, whether it is a first recording or a repair.

use serde_json::Value;

use super::parameters::Parameters;
use super::{Extraction, FunctionCall, Functions, Inputs, Program, cannot, reads};
use crate::agent::{Conclusion, Step};
use crate::error::{Error, Result};
use crate::ids::{ProjectId, RunId};
use crate::store::patiently;
use crate::store::runs::{RunRow, RunStatus};

/// Whether an input is also something that the program types or opens whatever its inputs are.
fn repeats_a_constant(inputs: &Inputs, program: &Program) -> Result<bool> {
    let words = Parameters::new(inputs, &[])?;
    let actions = || program.steps.iter().filter_map(|step| step.action.as_ref());
    let addresses = actions().filter_map(|action| action["url"].as_str()).chain([&*program.url]);
    let places = addresses.filter_map(|url| Some(url.splitn(4, '/').nth(3)?.to_owned()));
    let mut constants = actions().filter_map(|action| action.get("value")).map(Value::to_string).chain(places);
    Ok(constants.any(|constant| words.anywhere(&constant) != constant))
}

impl Functions {
    /// The program of a run that succeeded.
    pub async fn program_of_run(&self, project: &ProjectId, run: &RunId, parameters: Inputs) -> Result<Program> {
        let row = self.store.run(project, run).await?;
        let conclusion = row
            .result
            .clone()
            .filter(|_| row.status == RunStatus::Succeeded)
            .ok_or_else(|| cannot("it has not succeeded"))?;
        self.record(&row, &serde_json::from_value(conclusion)?, parameters).await
    }

    async fn record(&self, run: &RunRow, conclusion: &Conclusion, parameters: Inputs) -> Result<Program> {
        let steps = patiently(|| self.store.steps(&run.id, 0, i64::MAX)).await?;
        let steps: Vec<Step> = steps.into_iter().map(serde_json::from_value).collect::<Result<_, _>>()?;
        let request = &run.request;
        let first_page = steps.first().map(|step| &*step.observation.url).filter(|url| url.starts_with("http"));
        let first_goto =
            || steps.iter().flat_map(|step| &step.actions).find_map(|record| record.action["url"].as_str());
        let url =
            request["url"].as_str().or(first_page).or_else(first_goto).ok_or_else(|| cannot("it opened no page"))?;
        let mut url = if parameters.values().any(|value| value == url) {
            url.into()
        } else {
            crate::egress::web_url(url)?.to_string()
        };
        let response_format = request.get("response_format").cloned();
        let (program_steps, extraction) = reads::steps_of(
            request["task"].as_str().unwrap_or_default(),
            &steps,
            conclusion,
            &parameters,
            &mut url,
            response_format.is_some(),
        )?;

        let (words, mut expect) = (Parameters::new(&parameters, &[])?, request["expect"].clone());
        for (_, condition) in expect
            .as_object_mut()
            .into_iter()
            .flatten()
            .filter(|(key, _)| key.ends_with("text") || *key == "url_contains")
        {
            *condition = condition.as_str().map(|text| words.anywhere(text)).into();
        }
        let task = words.anywhere(request["task"].as_str().unwrap_or_default());
        // An input that changed nothing would give the recorded run's result for every call.
        let doings = program_steps.iter().map(|step| {
            serde_json::json!([
                step.action,
                step.target,
                step.to,
                step.read.iter().flatten().map(|rule| &rule["value"]).collect::<Vec<_>>()
            ])
        });
        let used =
            format!("{url}{}{}", Value::from_iter(doings), if extraction == Extraction::Model { &task } else { "" });
        if let Some((name, value)) = parameters.iter().find(|(name, _)| !used.contains(&format!("{{{{{name}}}}}"))) {
            return Err(Error::invalid(format!(
                "the run did not type, choose or open {value:?}, so the parameter {name:?} would change nothing"
            )));
        }
        let is_number = |value: &String| value.trim().parse::<f64>().is_ok();
        let fills_two_keys = |(name, value): &(&String, &String)| {
            is_number(value) && url.matches(&format!("={{{{{name}}}}}")).count() > 1
        };
        if let Some((name, value)) = parameters.iter().find(fills_two_keys) {
            return Err(Error::invalid(format!(
                "the address has {value} in two places, and only one may be {name:?}; record with another number"
            )));
        }
        let session = match &run.session_id {
            Some(id) => {
                self.store.session(&run.project_id, id).await.map(|session| session.settings).unwrap_or_default()
            }
            None => Value::Null,
        };
        let setting = |key: &str| request.get(key).unwrap_or(&session[key]).clone();
        let program = Program {
            task,
            url,
            steps: program_steps,
            extraction,
            response_format,
            expect: serde_json::from_value(expect)?,
            approval: serde_json::from_value(setting("approval"))?,
            vault_id: serde_json::from_value(setting("vault_id"))?,
            persona_id: serde_json::from_value(setting("persona_id"))?,
            profile_id: serde_json::from_value(setting("profile_id"))?,
            viewport: serde_json::from_value(setting("viewport"))?,
            allowed_domains: serde_json::from_value(setting("allowed_domains"))?,
            needs_session: ["proxy", "header_names", "locale", "timezone", "user_agent"]
                .into_iter()
                .filter(|key| !session[key].is_null())
                .map(Into::into)
                .collect(),
            parameters,
        };
        program.check().map(|()| program)
    }

    pub(super) async fn keep_repair(
        &self,
        run: &RunRow,
        call: &FunctionCall,
        old: Program,
        conclusion: &Conclusion,
    ) -> Result<i32> {
        if repeats_a_constant(&call.inputs, &old)? {
            return Err(cannot(
                "an input of this call equals a fixed value of the program, so their places cannot be told apart",
            ));
        }
        let Program { steps, extraction, parameters, .. } = self.record(run, conclusion, call.inputs.clone()).await?;
        let is_empty = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
        let found_nothing = conclusion.output.as_ref().is_some_and(|output| {
            is_empty(output) || output.as_object().is_some_and(|fields| fields.values().any(is_empty))
        });
        if old.extraction == Extraction::Rules && found_nothing {
            return Err(cannot("an empty list shows nothing to learn from"));
        }
        let program = serde_json::to_value(Program { steps, extraction, parameters, ..old })?;
        let added = self.store.add_version(&call.id, Some(call.version), &program, "healed", Some(&run.id)).await?;
        added.ok_or_else(|| Error::conflict("superseded", "the function already has a newer version"))
    }
}

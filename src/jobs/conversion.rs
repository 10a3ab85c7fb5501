//! Making functions: of a run, of a person's demonstration, and of a call that a model had to repair.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::calls::CallOptions;
use super::request::RunRequest;
use super::service::Runs;
use super::trial::Trial;
use crate::error::{Error, ErrorCode, Result};
use crate::executor::demonstration::Watcher;
use crate::functions::{
    Author, Function, FunctionCall, Program, Recording, Wish, changes, compile, draft, load_recording, not_convertible,
    repair_of, take_passwords,
};
use crate::ids::{ProjectId, RunId, VaultId};
use crate::sessions::{LiveSession, TypedSecret};
use crate::store::functions::NewVersion;
use crate::store::runs::{RunRow, RunStatus};
use crate::store::{Window, patiently};
use crate::trace::Span;
use crate::types::{CheckOutcome, Conclusion, Step, Text, Usage};
use crate::vault::{NewCredential, NewSecret};

const ADVICE: &str = "Run the task again and ask for one code step with page.eachRecord, or name the records in it";

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFunction {
    /// A run that succeeded. Left out for a demonstration.
    pub run_id: Option<RunId>,
    pub name: String,
    /// Each input's name, with the value that the run used. For a file, that is its name.
    #[serde(default)]
    pub parameters: BTreeMap<String, Text>,
    /// A JSON Schema for the inputs. Those that it does not require are optional. By default all are required texts.
    pub input_schema: Option<Value>,
    /// Whether the agent takes over when a step fails. Default true.
    pub heal: Option<bool>,
    /// For a demonstration: what the agent is told if it has to take over. By default the name.
    pub task: Option<String>,
    /// Writes the logic of a run that repeated itself by hand.
    pub model: Option<String>,
}

impl NewFunction {
    fn wish(&self) -> Result<Wish> {
        crate::text::name(&self.name)?;
        if self.input_schema.as_ref().is_some_and(|schema| !schema.is_object()) {
            return Err(Error::invalid("`input_schema` must be a JSON Schema of an object"));
        }
        let parameters = self.parameters.iter().map(|(name, text)| (name.clone(), text.0.clone())).collect();
        Ok(Wish { parameters, input_schema: self.input_schema.clone(), ..Wish::default() })
    }
}

/// A run that needs logic which nobody will write is one that cannot be converted.
fn as_refusal(error: Error) -> Error {
    if error.code == ErrorCode::NeedsLogic { not_convertible(format!("{error}. {ADVICE}")) } else { error }
}

/// Signing in, which is the first write after a vault's value was typed, is no change.
fn has_made_changes(steps: &[Step]) -> bool {
    let mut is_signing_in = false;
    steps.iter().flat_map(|step| &step.actions).any(|record| {
        is_signing_in |= record.action.json()["value"].as_str().is_some_and(|value| value.contains("{{vault."));
        record.has_written() && !std::mem::take(&mut is_signing_in)
    })
}

fn check_output(trial: &Trial, recorded: &Conclusion) -> Result<()> {
    let [before, after] = [recorded, &trial.conclusion].map(|ending| ending.output.clone().unwrap_or_default());
    let differing = changes("", &before, &after).len();
    let why = match trial.conclusion.checks.iter().find(|check| check.outcome > CheckOutcome::Passed) {
        _ if differing > 0 => format!("its output differs from the run's in {differing} values or rows"),
        Some(check) if recorded.verified && !before.is_null() => {
            format!("its result is not verified: {}", check.reason.as_deref().unwrap_or_default())
        }
        _ => return Ok(()),
    };
    Err(Error::conflict(ErrorCode::UnverifiedClaim, why))
}

impl Runs {
    pub async fn function_of_run(&self, project: &ProjectId, new: &NewFunction) -> Result<Function> {
        let (run, wish) = (new.run_id.as_ref().ok_or_else(|| Error::invalid("missing field `run_id`"))?, new.wish()?);
        let row = self.store.run(project, run).await?;
        let result = row.result.clone().filter(|_| row.status == RunStatus::Succeeded);
        let conclusion = serde_json::from_value(result.ok_or_else(|| not_convertible("it has not succeeded"))?)?;
        let recording = load_recording(&self.store, &self.sessions.vaults, &row, conclusion).await?;
        let mut program = match compile(&recording, &wish) {
            Err(lack) if lack.code == ErrorCode::NeedsLogic => {
                let general = Box::pin(self.generalize(&row, recording.clone(), wish, new.model.as_deref())).await;
                general.map_err(|why| as_refusal(Error { message: format!("{lack}, and {why}"), ..lack }))?
            }
            compiled => compiled?,
        };
        self.move_passwords(project, &new.name, &mut program, &recording).await?;
        self.functions.create(project, &new.name, new.heal.unwrap_or(true), &program, Some(run)).await
    }

    /// Moves the passwords that the program types to its vault, or to a new one of this `name`.
    async fn move_passwords(
        &self,
        project: &ProjectId,
        name: &str,
        program: &mut Program,
        recording: &Recording,
    ) -> Result<()> {
        let vaults = &self.sessions.vaults;
        for secret in take_passwords(program, recording)? {
            let vault = match program.vault_id.take() {
                Some(vault) => vault,
                None => vaults.add_vault(project, name).await?.id,
            };
            vaults.put_secret(program.vault_id.insert(vault), secret).await?;
        }
        Ok(())
    }

    /// A run that changed records is proved by which ones it picked, and one that only read by reading again.
    async fn generalize(&self, run: &RunRow, recording: Recording, wish: Wish, model: Option<&str>) -> Result<Program> {
        let trace = &Span::root("conversion", "CHAIN", None, run.id.as_str());
        if recording.request.response_format.is_none() {
            compile(&recording, &Wish { filter: Some("() => true".into()), ..wish.clone() }).map(drop).or_else(
                |error| {
                    if error.code == ErrorCode::InvalidRequest {
                        Ok(())
                    } else {
                        Err(Error::invalid("no loop does the same"))
                    }
                },
            )?;
        }
        if recording.request.response_format.is_some() && has_made_changes(&recording.steps) {
            return Err(Error::invalid("a trial cannot prove a program that both reads and makes changes"));
        }
        let model = &self.models.choose(model)?;
        let mut author = Author { model, recording: &recording, wish: &wish, trace, usage: Usage::default() };
        if recording.request.response_format.is_none() {
            return compile(&recording, &Wish { filter: Some(author.write_filter().await?), ..wish.clone() });
        }
        let program = draft(&recording, &wish, &author.write_program().await?)?;
        let trial =
            self.trial(&run.project_id, &program, &wish.parameters, CallOptions::default(), Default::default()).await;
        let trial = trial.and_then(|trial| check_output(&trial, &recording.conclusion).map(|()| trial));
        let Trial { steps, conclusion, .. } =
            trial.map_err(|why| Error::invalid(format!("the model's program failed its trial: {why}")))?;
        compile(&Recording { steps, conclusion, ..recording }, &wish)
    }

    /// Keeps a call's repair: as the version in use if it is verified and replays, and otherwise as a candidate.
    pub(super) async fn keep_repair(
        &self,
        run: &RunRow,
        request: &RunRequest,
        call: &mut FunctionCall,
        ending: &Conclusion,
    ) -> Result<()> {
        let (project, old) = (&run.project_id, self.functions.program(&call.id, call.version).await?);
        let run = &patiently(|| self.store.run(project, &run.id)).await?;
        let recording = load_recording(&self.store, &self.sessions.vaults, run, ending.clone()).await?;
        let mut program = repair_of(&recording, &call.inputs, old).map_err(as_refusal)?;
        self.move_passwords(project, call.id.as_str(), &mut program, &recording).await?;
        let options = CallOptions {
            vault_id: request.vault_id.clone(),
            model: request.model.clone(),
            safe_requests: request.safe_requests.clone(),
            ..CallOptions::default()
        };
        let proof = async {
            let trial =
                self.trial(project, &program, &call.inputs, options, self.store.run_inputs(&run.id).await?).await?;
            match &ending.output {
                _ if trial.is_whole => check_output(&trial, ending),
                Some(output) if output.to_string().contains('[') => {
                    Err(Error::invalid("its list comes after a write, which a trial does not send"))
                }
                _ => Ok(()),
            }
        };
        call.not_kept = match ending.verified {
            true => Box::pin(proof).await.err().map(|why| format!("the repair did not replay: {why}")),
            false => Some("the repaired call is not verified".into()),
        };
        let mut function = self.store.lock_function(project, &call.id).await?;
        if function.row.latest_version != call.version {
            return Err(Error::conflict(ErrorCode::Superseded, "the function already has a newer version"));
        }
        let (program, candidate) = (serde_json::to_value(&program)?, call.not_kept.as_deref());
        let version =
            function.add_version(NewVersion { program, origin: "healed", run: Some(&run.id), candidate }).await?;
        function.commit().await?;
        *(if candidate.is_some() { &mut call.candidate_version } else { &mut call.healed_version }) = Some(version);
        Ok(())
    }

    /// The demonstration goes on if this fails, so that nothing that was shown is lost.
    pub async fn function_of_demonstration(&self, session: &LiveSession, new: &NewFunction) -> Result<Function> {
        let (_turn, mut current) = (self.sessions.drive(session).await?, session.demonstration.lock().await);
        let shown = current.as_mut().ok_or_else(|| Error::not_found("demonstration in this session"))?;
        let last_page = Watcher { session, shown }.settle().await?.observation;
        let mut steps = shown.steps.clone();
        steps.last_mut().ok_or_else(|| not_convertible("nothing has been done yet"))?.final_observation =
            Some(last_page);
        let url = Some(&shown.url).filter(|url| url.starts_with("http"));
        let recording = Recording {
            request: serde_json::from_value(json!({"task": new.task.as_ref().unwrap_or(&new.name), "url": url}))?,
            session: Some(session.settings.clone()),
            steps,
            files: self.store.files(&session.id, &Window { before: None, limit: 1000 }).await?,
            conclusion: Conclusion::default(),
            passwords: Vec::new(),
        };
        let mut program = compile(&recording, &new.wish()?).map_err(as_refusal)?;
        if !shown.secrets.is_empty() {
            program.vault_id = Some(self.keep_secrets(session, &new.name, &shown.secrets).await?);
        }
        let function =
            self.functions.create(&session.project, &new.name, new.heal.unwrap_or(true), &program, None).await?;
        *current = None;
        Ok(function)
    }

    async fn keep_secrets(&self, session: &LiveSession, name: &str, secrets: &[TypedSecret]) -> Result<VaultId> {
        let vaults = &self.sessions.vaults;
        let vault = match session.settings.vault_id.clone() {
            Some(vault) => vault,
            None => vaults.add_vault(&session.project, name).await?.id,
        };
        let value_of =
            |name: &str| secrets.iter().find(|secret| secret.name == name).map(|secret| secret.value.clone());
        for TypedSecret { name, value, url } in secrets.iter().filter(|secret| secret.name != "username").cloned() {
            if name == "password" {
                let login = NewCredential {
                    url,
                    username: value_of("username"),
                    password: Some(value),
                    ..NewCredential::default()
                };
                vaults.put_credential(&vault, login).await?;
            } else {
                vaults.put_secret(&vault, NewSecret { name, value, sites: vec![url], replaces: None }).await?;
            }
        }
        Ok(vault)
    }
}

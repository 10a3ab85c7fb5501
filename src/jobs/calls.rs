//! Calls of functions, by a caller or by their schedule, as ordinary runs.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::request::RunRequest;
use super::service::{Origin, Runs};
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::functions::{Extraction, Function, FunctionCall, FunctionChange, GivenInputs, Program};
use crate::ids::{BatchId, FunctionId, ProjectId, SessionId, VaultId};
use crate::json::convert;
use crate::sessions::ProfileChoice;
use crate::store::functions::FunctionRow;
use crate::store::runs::RunRow;
use crate::types::{RequestPattern, web_url};

#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CallOptions {
    /// As the function's `input_schema` says. A file is `{name, text}` or `{name, base64}`.
    #[serde(default)]
    #[schema(value_type = std::collections::BTreeMap<String, Value>)]
    pub inputs: GivenInputs,
    /// By default the version in use.
    pub version: Option<i32>,
    /// By default the function's own setting.
    pub heal: Option<bool>,
    pub session_id: Option<SessionId>,
    /// In place of the recorded one.
    pub vault_id: Option<VaultId>,
    /// For healing and extraction.
    pub model: Option<String>,
    /// No write leaves the browser. A function that was recorded so always is.
    pub read_only: Option<bool>,
    /// Besides the program's own.
    pub safe_requests: Option<Vec<RequestPattern>>,
    /// Whether a model that takes over may ask a person. Default true, and false in a batch.
    pub ask: Option<bool>,
    pub wait_timeout_seconds: Option<u32>,
    pub timeout_seconds: Option<u32>,
    pub webhook_url: Option<String>,
    pub metadata: Option<Value>,
    #[serde(skip)]
    pub only_changes: bool,
}

/// The run that replays a program, whose inputs are in place.
pub(super) fn request_for(program: Program, options: CallOptions) -> Result<RunRequest> {
    let own_session = options.session_id.is_none();
    if own_session && !program.needs_session.is_empty() {
        let settings = program.needs_session.join(", ");
        return Err(Error::invalid(format!(
            "this function was recorded with its own {settings}; pass the `session_id` of a session set up alike"
        )));
    }
    let safe_requests = [program.safe_requests, options.safe_requests.unwrap_or_default()].concat();
    let environment = program.environment.filter(|_| own_session).unwrap_or_default();
    Ok(RunRequest {
        task: program.task,
        url: Some(web_url(&program.url)?.into()),
        response_format: program.response_format,
        expect: program.expect,
        approval: program.approval,
        read_only: (program.read_only || options.read_only == Some(true)).then_some(true),
        safe_requests: (!safe_requests.is_empty()).then_some(safe_requests),
        ask: options.ask,
        wait_timeout_seconds: options.wait_timeout_seconds,
        allowed_domains: program.allowed_domains,
        // A caller's vault stands in for the persona's, if that was the only one.
        persona_id: program.persona_id.filter(|_| options.vault_id.is_none() || program.vault_id.is_some()),
        vault_id: options.vault_id.or(program.vault_id),
        profile: program.profile_id.map(ProfileChoice::Id).filter(|_| own_session),
        viewport: program.viewport.filter(|_| own_session),
        geolocation: environment.geolocation,
        permissions: environment.permissions,
        device: environment.device,
        color_scheme: environment.color_scheme,
        block: environment.block,
        headless: environment.headless,
        extensions: environment.extensions,
        session_id: options.session_id,
        model: options.model,
        timeout_seconds: options.timeout_seconds,
        webhook_url: options.webhook_url,
        metadata: options.metadata,
        ..RunRequest::default()
    })
}

impl Runs {
    /// The run that a call would be.
    async fn prepare_call(&self, function: &Function, mut options: CallOptions) -> Result<(RunRequest, FunctionCall)> {
        let program = match options.version {
            Some(version) => &self.functions.program(&function.id, version).await?,
            None => &function.program,
        };
        let (inputs, files) = program.accept(std::mem::take(&mut options.inputs))?;
        let program = program.with(&inputs)?;
        if program.extraction == Extraction::Model {
            self.models.choose(options.model.as_deref())?;
        }
        let (version, heal) = (options.version.unwrap_or(function.version), options.heal.unwrap_or(function.heal));
        let call = FunctionCall {
            id: function.id.clone(),
            version,
            inputs,
            heal,
            healed_version: None,
            not_kept: None,
            candidate_version: None,
            batch_id: None,
            only_changes: options.only_changes,
            changes: None,
        };
        let files = (!files.is_empty()).then(|| convert(files.into())).transpose()?;
        Ok((RunRequest { files, ..request_for(program, options)? }, call))
    }

    pub async fn call(
        &self,
        project: &ProjectId,
        function: &Function,
        options: CallOptions,
        origin: Origin,
    ) -> Result<RunRow> {
        let (request, call) = self.prepare_call(function, options).await?;
        self.submit(project, &request, Some(call), origin).await
    }

    pub async fn call_many(
        &self,
        project: &ProjectId,
        function: &Function,
        calls: Vec<CallOptions>,
        origin: Origin,
        name_of: impl Fn(usize) -> String,
    ) -> Result<Vec<RunRow>> {
        check_range("the number of calls", Some(calls.len()), 1..=1000)?;
        let (mut admitted, batch) = (Vec::new(), BatchId::generate());
        for (index, mut options) in calls.into_iter().enumerate() {
            options.ask.get_or_insert(false);
            let request_key = origin.request_key.as_ref().map(|key| [key, &index.to_be_bytes()[..]].concat());
            let admit = async {
                let (request, call) = self.prepare_call(function, options).await?;
                let call = FunctionCall { batch_id: Some(batch.clone()), ..call };
                self.admit(project, &request, Some(call), Origin { request_key, ..origin.clone() }).await
            };
            admitted
                .push(admit.await.map_err(|error| Error { message: format!("{}: {error}", name_of(index)), ..error })?);
        }
        self.enqueue(admitted).await
    }

    /// A schedule's runs would all be refused for a webhook that is blocked, so the schedule is.
    pub async fn change_function(
        &self,
        project: &ProjectId,
        id: &FunctionId,
        change: FunctionChange,
    ) -> Result<Function> {
        let schedule = change.schedule.as_ref().and_then(Option::as_ref);
        self.check_webhook(schedule.and_then(|schedule| schedule.webhook_url.as_deref())).await?;
        self.functions.change(project, id, change).await
    }

    pub(super) async fn follow_schedules(self: Arc<Self>) {
        loop {
            for due in self.store.due_functions().await.unwrap_or_default() {
                let _ = self.tick(due).await;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    /// Every node may do this at once: the run's key is its tick. Ticks missed while no node ran give one run.
    async fn tick(&self, row: FunctionRow) -> Result<()> {
        let (project, function) = (row.project_id.clone(), Function::try_from(row)?);
        let (Some(schedule), Some(tick)) = (&function.schedule, function.next_run_at) else { return Ok(()) };
        let options = CallOptions {
            inputs: schedule.inputs.clone(),
            only_changes: schedule.only_changes,
            webhook_url: schedule.webhook_url.clone(),
            metadata: Some(serde_json::json!({"scheduled_for": tick})),
            ask: Some(false),
            ..CallOptions::default()
        };
        let origin = Origin { request_key: Some(format!("{} {tick}", function.id).into()), traceparent: None };
        match self.call(&project, &function, options, origin).await.err() {
            Some(error) if error.is_outage() || error.code == ErrorCode::RequestInFlight => Err(error),
            error => {
                let next = schedule.tick_after(tick.max(Utc::now())).ok();
                self.store.pass_tick(&function.id, tick, next, error.as_ref().map(|error| &*error.message)).await
            }
        }
    }
}

//! What a caller may ask of a run.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::agent::Task;
use crate::clock;
use crate::egress::ProxySettings;
use crate::error::{Error, Result, check_range};
use crate::evidence::Expect;
use crate::ids::{ExtensionId, PersonaId, SessionId, VaultId};
use crate::model::{Effort, Model, Models, Notices, Tuning};
use crate::page::WritePolicy;
use crate::schema::OutputSchema;
use crate::sessions::{LONGEST_SESSION_SECONDS, ProfileChoice, SessionOptions};
use crate::types::{
    Action, Approval, Blocked, ColorScheme, Device, Geolocation, Permission, RequestPattern, Tool, Viewport, web_url,
};

const DEFAULT_TIMEOUT_SECONDS: u32 = 900;

/// `true` for the run's own model, or another model's name.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a boolean or a model's name")]
pub enum Planner {
    Same(bool),
    Named(String),
}

fn always<T>(_: &T) -> bool {
    true
}

/// A file with its contents as `text` or as `base64`. The stored request keeps only its name.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GivenFile {
    pub name: String,
    #[serde(skip_serializing_if = "always")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "always")]
    pub base64: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// What to do, in words.
    #[schema(min_length = 1)]
    pub task: String,
    /// Where to start.
    pub url: Option<String>,
    /// The session to work in. Without it, the run has its own.
    pub session_id: Option<SessionId>,
    /// Tells the model what was done by hand in that session, after this many actions.
    pub session_offset: Option<usize>,
    /// A bare JSON Schema that `output` must be valid against.
    pub response_format: Option<Value>,
    /// Default 25.
    #[schema(minimum = 1, maximum = 500)]
    pub max_steps: Option<u32>,
    /// Default 900. Time spent queued or waiting for a person does not count.
    #[schema(minimum = 1, maximum = 43_200)]
    pub timeout_seconds: Option<u32>,
    /// The run stops before a step that would take it past this many tokens.
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    pub max_tokens: Option<u64>,
    /// `provider/name`. By default the service's.
    pub model: Option<String>,
    /// Takes over if `model` fails, or is busy for more than 10 s.
    pub fallback_model: Option<String>,
    /// By default the provider's.
    pub reasoning_effort: Option<Effort>,
    /// By default the provider's. Most models that reason refuse it.
    #[schema(minimum = 0, maximum = 2)]
    pub temperature: Option<f64>,
    /// Added to the model's own instructions, such as a house style or what is known of a site.
    pub instructions: Option<String>,
    /// The run stops before a step that would take it past this cost. The service must know its models' prices.
    #[schema(exclusive_minimum = 0)]
    pub max_cost: Option<f64>,
    /// Whether every step has a screenshot, or none. By default, when text is not enough or the model asks.
    pub vision: Option<bool>,
    pub planner: Option<Planner>,
    pub vault_id: Option<VaultId>,
    pub persona_id: Option<PersonaId>,
    pub approval: Option<Approval>,
    /// No write leaves the browser while the run lasts.
    pub read_only: Option<bool>,
    /// Requests that change nothing, and so are no writes.
    #[schema(max_items = 200)]
    pub safe_requests: Option<Vec<RequestPattern>>,
    /// Whether the model may ask a person. Default true.
    pub ask: Option<bool>,
    /// How long it waits for each answer before it fails. Default 14,400.
    #[schema(minimum = 1, maximum = 86_400)]
    pub wait_timeout_seconds: Option<u32>,
    pub expect: Option<Expect>,
    /// Actions to perform first. The model is called only if one fails, or to extract `response_format`.
    #[schema(value_type = Option<Vec<Action>>)]
    pub script: Option<Vec<Value>>,
    /// Lets the model run JavaScript in pages.
    pub allow_evaluate: Option<bool>,
    /// Whether the model may write code steps. Default true.
    pub code: Option<bool>,
    /// Functions of yours that the model may call. The run then waits for their result.
    #[schema(max_items = 32)]
    pub tools: Option<Vec<Tool>>,
    /// For the model to upload or read. With them, the body may have 100 MiB.
    #[schema(max_items = 20)]
    pub files: Option<Vec<GivenFile>>,
    /// Narrows where the browser connects while the run lasts.
    pub allowed_domains: Option<Vec<String>>,
    /// For the run's own session.
    pub profile: Option<ProfileChoice>,
    /// For the run's own session.
    pub viewport: Option<Viewport>,
    /// For the run's own session: keeps the whole screencast for the replay.
    pub record: Option<bool>,
    /// For the run's own session. Its credentials are never shown again.
    pub proxy: Option<ProxySettings>,
    /// For the run's own session.
    pub locale: Option<String>,
    /// For the run's own session.
    pub timezone: Option<String>,
    /// For the run's own session.
    pub user_agent: Option<String>,
    /// For the run's own session. Their values are never shown again.
    pub headers: Option<BTreeMap<String, String>>,
    /// For the run's own session.
    pub header_sites: Option<Vec<String>>,
    /// For the run's own session.
    pub geolocation: Option<Geolocation>,
    /// For the run's own session.
    pub permissions: Option<Vec<Permission>>,
    /// For the run's own session.
    pub device: Option<Device>,
    /// For the run's own session.
    pub color_scheme: Option<ColorScheme>,
    /// For the run's own session.
    pub block: Option<Vec<Blocked>>,
    /// For the run's own session.
    pub headless: Option<bool>,
    /// For the run's own session.
    pub extensions: Option<Vec<ExtensionId>>,
    /// Gets `run.waiting` and `run.finished`.
    pub webhook_url: Option<String>,
    /// Anything of yours, up to 16 kB.
    pub metadata: Option<Value>,
}

impl RunRequest {
    pub fn script(&self) -> Result<Option<Vec<Action>>> {
        let read = |(index, action): (usize, &Value)| {
            Action::parse(action.clone()).map_err(|error| Error::invalid(format!("`script[{index}]`: {error}")))
        };
        self.script.as_ref().map(|script| script.iter().enumerate().map(read).collect()).transpose()
    }

    /// The run has its own deadline, so its session has as long as it needs.
    pub fn own_session(&self) -> SessionOptions {
        SessionOptions {
            viewport: self.viewport,
            profile: self.profile.clone(),
            record: self.record,
            proxy: self.proxy.clone(),
            locale: self.locale.clone(),
            timezone: self.timezone.clone(),
            user_agent: self.user_agent.clone(),
            headers: self.headers.clone(),
            header_sites: self.header_sites.clone(),
            geolocation: self.geolocation,
            permissions: self.permissions.clone(),
            device: self.device,
            color_scheme: self.color_scheme,
            block: self.block.clone(),
            headless: self.headless,
            extensions: self.extensions.clone(),
            allowed_domains: self.allowed_domains.clone(),
            max_duration_seconds: Some(LONGEST_SESSION_SECONDS),
            ..SessionOptions::default()
        }
    }

    pub fn write_policy(&self) -> WritePolicy {
        let (read_only, safe) = (self.read_only == Some(true), self.safe_requests.clone().unwrap_or_default());
        WritePolicy { read_only, approval: self.approval.unwrap_or_default(), safe }
    }

    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into())
    }

    /// Checks everything that needs no database. The time limit counts from now.
    pub fn to_task(&self, models: &Models, notices: Notices) -> Result<Task> {
        check_range("the length of task", Some(self.task.trim().chars().count()), 1..=100_000)?;
        check_range("max_steps", self.max_steps, 1..=500)?;
        check_range("timeout_seconds", self.timeout_seconds, 1..=43_200)?;
        check_range("wait_timeout_seconds", self.wait_timeout_seconds, 1..=LONGEST_SESSION_SECONDS)?;
        check_range("the length of safe_requests", self.safe_requests.as_ref().map(Vec::len), 0..=200)?;
        check_range("max_tokens", self.max_tokens, 1..=1_000_000_000)?;
        check_range(
            "the size of metadata",
            self.metadata.as_ref().map(|metadata| metadata.to_string().len()),
            0..=16_384,
        )?;
        check_range("the length of script", self.script()?.map(|script| script.len()), 1..=1000)?;
        self.own_session().settings()?;
        let own = serde_json::to_value(SessionOptions {
            allowed_domains: None,
            max_duration_seconds: None,
            ..self.own_session()
        })?;
        let mut given = own.as_object().into_iter().flatten().filter(|(_, option)| !option.is_null());
        if let Some((name, _)) = given.next().filter(|_| self.session_id.is_some()) {
            return Err(Error::invalid(format!("with a `session_id`, give `{name}` when opening that session")));
        }
        let tools = self.tools.clone().unwrap_or_default();
        check_range("the number of tools", Some(tools.len()), 0..=32)?;
        if let Some(name) =
            tools.iter().map(|tool| &tool.name).find(|name| tools.iter().filter(|tool| tool.name == **name).count() > 1)
        {
            return Err(Error::invalid(format!("two tools are named {name:?}")));
        }
        let expect = self.expect.clone().unwrap_or_default();
        expect.check()?;
        check_range("temperature", self.temperature, 0.0..=2.0)?;
        check_range("max_cost", self.max_cost, 0.000_001..=1e9)?;
        check_range("the length of instructions", self.instructions.as_ref().map(String::len), 0..=100_000)?;
        let deadline = Some(clock::now() + self.time_limit());
        let plain = Tuning { deadline, notices, ..Tuning::default() };
        let tuned = Tuning { effort: self.reasoning_effort, temperature: self.temperature, ..plain.clone() };
        let own = || models.tuned(self.model.as_deref(), self.fallback_model.as_deref(), tuned.clone());
        let (model, planner) = match &self.planner {
            None | Some(Planner::Same(false)) => (own(), None),
            Some(Planner::Same(true)) => (own(), Some(own()?)),
            Some(Planner::Named(name)) => (own(), Some(models.tuned(Some(name), None, plain)?)),
        };
        if let Some(name) = model.iter().chain(&planner).find_map(Model::unpriced).filter(|_| self.max_cost.is_some()) {
            return Err(Error::invalid(format!(
                "`max_cost` needs the price of {name} in the service's ERRAND_MODEL_PRICES"
            )));
        }
        Ok(Task {
            words: self.task.trim().into(),
            url: self.url.as_deref().map(web_url).transpose()?.map(Into::into),
            output: self.response_format.as_ref().map(OutputSchema::compile).transpose()?,
            model,
            max_cost: self.max_cost,
            instructions: self.instructions.clone().filter(|own| !own.trim().is_empty()),
            planner,
            max_steps: self.max_steps.unwrap_or(25),
            max_tokens: self.max_tokens,
            vision: self.vision,
            approval: self.approval.unwrap_or_default(),
            read_only: self.read_only == Some(true),
            may_ask: self.ask != Some(false),
            expect,
            allow_evaluate: self.allow_evaluate == Some(true),
            allow_code: self.code != Some(false),
            tools: tools.into_iter().map(|tool| tool.schema().map(|schema| (tool, schema))).collect::<Result<_>>()?,
            earlier: Vec::new(),
            files: Vec::new(),
        })
    }
}

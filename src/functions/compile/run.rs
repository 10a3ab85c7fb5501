//! Making a program from a run, whether it is a first recording or a repair.

use serde::Deserialize;
use serde_json::{Value, json};

use super::parameters::Parameters;
use super::reads::steps_of;
use super::refusal::not_convertible;
use crate::error::{Error, Result};
use crate::evidence::Expect;
use crate::functions::program::{Extraction, Inputs, Program, placeholder_of};
use crate::ids::{PersonaId, VaultId};
use crate::sessions::SessionSettings;
use crate::types::{Approval, Conclusion, RequestPattern, Step, Viewport, web_url};

/// What a program keeps of a run's request.
#[derive(Deserialize)]
pub struct RecordedRequest {
    task: String,
    url: Option<String>,
    response_format: Option<Value>,
    expect: Option<Expect>,
    approval: Option<Approval>,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    safe_requests: Vec<RequestPattern>,
    vault_id: Option<VaultId>,
    persona_id: Option<PersonaId>,
    viewport: Option<Viewport>,
    allowed_domains: Option<Vec<String>>,
}

pub struct Recording {
    pub request: RecordedRequest,
    pub session: Option<SessionSettings>,
    pub steps: Vec<Step>,
    pub conclusion: Conclusion,
}

impl Recording {
    fn start_url(&self, parameters: &Inputs) -> Result<String> {
        let first_page = self.steps.first().map(|step| &*step.observation.url).filter(|url| url.starts_with("http"));
        let first_goto =
            || self.steps.iter().flat_map(|step| &step.actions).find_map(|record| record.action.page_action()?.url());
        let url = self
            .request
            .url
            .as_deref()
            .or(first_page)
            .or_else(first_goto)
            .ok_or_else(|| not_convertible("it opened no page"))?;
        Ok(if parameters.values().any(|value| value == url) { url.into() } else { web_url(url)?.into() })
    }
}

/// The settings that a program cannot hold.
fn needs_session(session: &SessionSettings) -> Vec<String> {
    let settings = [
        ("proxy", session.proxy.is_some()),
        ("header_names", session.header_names.is_some()),
        ("locale", session.locale.is_some()),
        ("timezone", session.timezone.is_some()),
        ("user_agent", session.user_agent.is_some()),
    ];
    settings.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.into()).collect()
}

/// An input that changed nothing would give the recorded run's result for every call.
fn check_parameters(program: &Program) -> Result<()> {
    let doings = program.steps.iter().map(|step| {
        let values: Vec<_> = step.read.iter().flatten().filter_map(|rule| rule.parsed().ok()?.value.as_ref()).collect();
        json!([step.action, step.target, step.to, values])
    });
    let task = Some(&program.task).filter(|_| program.extraction == Extraction::Model);
    let used = json!([program.url, Value::from_iter(doings), task]).to_string();
    for (name, value) in &program.parameters {
        if !used.contains(&placeholder_of(name)) {
            return Err(Error::invalid(format!(
                "the run did not type, choose or open {value:?}, so the parameter {name:?} would change nothing"
            )));
        }
        if value.trim().parse::<f64>().is_ok() && program.url.matches(&format!("={}", placeholder_of(name))).count() > 1
        {
            return Err(Error::invalid(format!(
                "the address has {value} in two places, and only one may be {name:?}; record with another number"
            )));
        }
    }
    Ok(())
}

pub fn compile(recording: &Recording, parameters: Inputs) -> Result<Program> {
    let Recording { request, session, steps, conclusion } = recording;
    let (mut url, has_schema) = (recording.start_url(&parameters)?, request.response_format.is_some());
    let (steps, extraction) = steps_of(&request.task, steps, conclusion, &parameters, &mut url, has_schema)?;
    let (words, mut expect, session) = (Parameters::new(&parameters, &[])?, request.expect.clone(), session.as_ref());
    let conditions =
        expect.iter_mut().flat_map(|expect| [&mut expect.url_contains, &mut expect.text, &mut expect.no_text]);
    conditions.flatten().for_each(|text| *text = words.anywhere(text));
    let program = Program {
        task: words.anywhere(&request.task),
        url,
        steps,
        extraction,
        response_format: request.response_format.clone(),
        expect,
        approval: request.approval,
        read_only: request.read_only || session.is_some_and(|session| session.read_only),
        safe_requests: request
            .safe_requests
            .iter()
            .chain(session.iter().flat_map(|session| &session.safe_requests))
            .cloned()
            .collect(),
        vault_id: request.vault_id.clone().or_else(|| session?.vault_id.clone()),
        persona_id: request.persona_id.clone(),
        profile_id: session.and_then(|session| session.profile_id.clone()),
        viewport: request.viewport.or_else(|| Some(session?.viewport)),
        allowed_domains: request.allowed_domains.clone().or_else(|| session?.allowed_domains.clone()),
        needs_session: session.map(needs_session).unwrap_or_default(),
        parameters,
    };
    check_parameters(&program)?;
    program.check().map(|()| program)
}

//! Why a replay stopped, and performing a command so that any failure stops it.

use serde_json::Value;

use crate::agent::Agent;
use crate::error::{Error, ErrorCode, Failure, Result};
use crate::types::{Action, Command, Effects, FailedRequest, Outcome, Written};

/// Why a replay stopped.
pub enum Stop {
    /// The page is not as the program expects. An agent may be able to go on.
    Astray(Failure),
    Fatal(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

pub fn astray(error: Error) -> Stop {
    if error.ends_browser() { Stop::Fatal(error) } else { Stop::Astray(error.into()) }
}

pub fn not_an_error_page(agent: &Agent<'_>) -> Result<(), Stop> {
    let failed = |status| {
        Error::conflict(ErrorCode::CheckpointFailed, format!("{} answered with status {status}", agent.page().url()))
    };
    agent.page().error_status().map_or(Ok(()), |status| Err(astray(failed(status))))
}

pub fn none_failed(requests: &[FailedRequest]) -> Result<(), Stop> {
    requests.iter().find(|request| request.impact.spoils_page()).map_or(Ok(()), |request| {
        Err(astray(Error::conflict(
            ErrorCode::CheckpointFailed,
            format!("a request failed: {}", request.in_words(500)),
        )))
    })
}

pub fn amiss<T>(code: ErrorCode, why: impl Into<String>) -> Result<T, Stop> {
    Err(astray(Error::conflict(code, why.into())))
}

pub async fn run_command(
    command: Written<Command>,
    consequential: bool,
    agent: &mut Agent<'_>,
) -> Result<Effects, Stop> {
    let Outcome { error, effects, .. } = agent.replay(command, consequential).await?;
    error.map_or(Ok(effects), |failure| Err(Stop::Astray(failure)))
}

pub async fn perform(action: &Action, consequential: bool, agent: &mut Agent<'_>) -> Result<Effects, Stop> {
    let effects = run_command(action.into(), consequential, agent).await?;
    none_failed(&effects.failed_requests).map(|()| effects)
}

/// For the actions that a replay adds by itself.
pub async fn perform_json(action: Value, agent: &mut Agent<'_>) -> Result<(), Stop> {
    perform(&Action::parse(action)?, false, agent).await.map(drop)
}

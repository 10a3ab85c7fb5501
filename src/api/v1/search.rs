//! Listing and searching runs, and the overview of them.

use axum::Json;
use axum::extract::State;
use chrono::{DateTime, Days, NaiveDate, NaiveTime, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::runs::shown_to;
use crate::api::auth::{Caller, Guest};
use crate::api::extract::{List, Paging, Query};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::{Error, Result, check_range};
use crate::ids::{FunctionId, RunId, SessionId};
use crate::jobs::Run;
use crate::store::runs::RunStatus;
use crate::store::search::{Load, RunCounts, RunFilter};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_runs)).routes(routes!(get_overview))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Words that must all be in its task, address or inputs, in any case.
    q: Option<String>,
    status: Option<RunStatus>,
    verified: Option<bool>,
    session_id: Option<SessionId>,
    function_id: Option<FunctionId>,
    /// An RFC 3339 time, or a date, which means its start in UTC.
    created_after: Option<String>,
    created_before: Option<String>,
    /// `key=value`, or a JSON object that its metadata must contain.
    metadata: Option<String>,
}

fn moment(name: &str, written: Option<String>) -> Result<Option<DateTime<Utc>>> {
    let read = |text: String| {
        let day = || text.trim().parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN).and_utc());
        // A plus that was not escaped arrives as a space.
        let read = text.trim().parse().or_else(|_| text.trim().replace(' ', "+").parse()).or_else(|_| day());
        read.map_err(|_| Error::invalid(format!("`{name}` must be like 2027-03-26 or 2027-03-26T09:00:00Z")))
    };
    written.map(read).transpose()
}

/// In `key=value`, 42 may be a number or a text.
fn wanted_metadata(written: &str) -> Result<Vec<Value>> {
    if written.trim_start().starts_with('{') {
        return Ok(vec![crate::json::parse(written)?]);
    }
    let pair = written.split_once('=').map(|(key, value)| (key.trim(), value.trim()));
    let (key, text) = pair.ok_or_else(|| Error::invalid("`metadata` must be key=value, or a JSON object"))?;
    Ok([json!(text)].into_iter().chain(crate::json::parse(text).ok()).map(|value| json!({key: value})).collect())
}

/// List or search runs, newest first
#[utoipa::path(get, path = "/runs", tag = "runs", params(Filter, Paging), responses((status = 200, body = List<Run>)))]
async fn list_runs(
    State(app): State<App>,
    guest: Guest,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Run>>> {
    guest.may(Rights::View)?;
    check_range("the length of q", filter.q.as_ref().map(String::len), 0..=500)?;
    let filter = RunFilter {
        session: match &guest.scope {
            Some(scope) => Some(scope.resource.parse().map_err(|_| Error::not_found("list of runs behind this link"))?),
            None => filter.session_id,
        },
        status: filter.status,
        function: filter.function_id,
        words: filter.q.unwrap_or_default().split_whitespace().map(Into::into).collect(),
        verified: filter.verified,
        after: moment("created_after", filter.created_after)?,
        before: moment("created_before", filter.created_before)?,
        metadata: filter.metadata.as_deref().map(wanted_metadata).transpose()?.unwrap_or_default(),
    };
    let rows = app.store.runs(&guest.project, &filter, &paging.window::<RunId>()?).await?;
    Ok(paging.page(rows.iter().map(|row| shown_to(&guest, row)).collect::<Result<_>>()?, |run| run.id.clone()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Period {
    /// Default 14.
    #[param(minimum = 1, maximum = 366)]
    days: Option<u64>,
    /// Where days begin, such as `Europe/Berlin`. Default UTC.
    timezone: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Overview {
    /// Oldest first, up to today.
    days: Vec<RunCounts>,
    now: Load,
}

/// Get a project's runs by day, and how busy the service is
#[utoipa::path(get, path = "/overview", tag = "runs", params(Period), responses((status = 200, body = Overview)))]
async fn get_overview(State(app): State<App>, caller: Caller, Query(period): Query<Period>) -> Result<Json<Overview>> {
    check_range("days", period.days, 1..=366)?;
    let zone = period.timezone.as_deref().unwrap_or("UTC").trim().parse::<Tz>();
    let zone = zone.map_err(|_| Error::invalid("`timezone` is not a zone such as Europe/Berlin"))?;
    let today = Utc::now().with_timezone(&zone).date_naive();
    // Where clocks skip midnight, the day starts an hour later.
    let start = |ago| {
        (0..24).find_map(|hour| (today - Days::new(ago)).and_hms_opt(hour, 0, 0)?.and_local_timezone(zone).earliest())
    };
    let starts: Vec<_> = (0..period.days.unwrap_or(14)).rev().filter_map(start).map(|start| start.to_utc()).collect();
    Ok(Json(Overview {
        days: app.store.count_runs(&caller.project, &starts).await?,
        now: app.store.load(&caller.project).await?,
    }))
}

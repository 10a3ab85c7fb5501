//! Reading requests. Every way of getting one wrong ends as a problem that names the cause.

use std::str::FromStr;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::spool::{SMALL_BODY, read_body};
use crate::error::{Error, ErrorCode, Kind, Result, check_range};
use crate::jobs::Origin;
use crate::json::convert;
use crate::store::Window;
use crate::types::LARGEST_FILE;

pub const LARGEST_JSON: usize = 2 << 20;
pub const LARGEST_UPLOAD: usize = LARGEST_FILE + (1 << 20);

/// A body of UTF-8 text.
pub struct Text(pub String);

impl<S: Send + Sync> FromRequest<S> for Text {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        String::from_utf8(read_body(request).await?).map(Self).map_err(|_| Error::invalid("the body is not UTF-8"))
    }
}

/// A JSON body, whatever its content type says. No body is an empty object.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> Body<T> {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() as u64 > SMALL_BODY { tokio::task::block_in_place(|| Self::read(text)) } else { Self::read(text) }
    }

    fn read(text: &str) -> Result<Self> {
        let value: serde_json::Value = crate::json::parse(if text.trim().is_empty() { "{}" } else { text })?;
        if !value.is_object() {
            return Err(Error::invalid("the body must be a JSON object"));
        }
        convert(value).map(Self)
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Text(text) = Text::from_request(request, state).await?;
        Self::parse(&text)
    }
}

/// The path's parameters. An id that cannot be one names nothing.
pub struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0))
            .map_err(|refusal| Error::new(Kind::NotFound, ErrorCode::NotFound, refusal.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        if parts.uri.query().is_some_and(|query| query.contains("%00")) {
            return Err(Error::invalid("a query may not hold the NUL character"));
        }
        axum::extract::Query::try_from_uri(&parts.uri)
            .map(|query| Self(query.0))
            .map_err(|refusal| Error::invalid(refusal.body_text()))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Origin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let traceparent =
            parts.headers.get("traceparent").and_then(|value| value.to_str().ok()).filter(|value| value.len() < 200);
        Ok(Self { traceparent: traceparent.map(Into::into), ..parts.extensions.remove().unwrap_or_default() })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    /// Default 50.
    #[param(minimum = 1, maximum = 500)]
    limit: Option<i64>,
}

/// One page of a list.
#[derive(Serialize, ToSchema)]
pub struct List<T> {
    pub items: Vec<T>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

impl<T> List<T> {
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next_cursor: None }
    }
}

impl Paging {
    /// One more than the page holds, to learn whether there is another.
    pub fn limit(&self) -> Result<i64> {
        check_range("limit", self.limit, 1..=500).map(|()| self.limit.unwrap_or(50) + 1)
    }

    pub fn cursor<C: FromStr>(&self) -> Result<Option<C>> {
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(str::parse).transpose();
        cursor.map_err(|_| Error::invalid("`cursor` is not a `next_cursor` of this list"))
    }

    /// For a list whose cursors are ids of type `Id`.
    pub fn window<Id: FromStr + ToString>(&self) -> Result<Window> {
        Ok(Window { before: self.cursor::<Id>()?.map(|id| id.to_string()), limit: self.limit()? })
    }

    pub fn page<T, C: ToString>(&self, mut items: Vec<T>, cursor_of: impl Fn(&T) -> C) -> axum::Json<List<T>> {
        let has_more = items.len() as i64 > self.limit.unwrap_or(50);
        items.truncate(self.limit.unwrap_or(50) as usize);
        axum::Json(List {
            next_cursor: items.last().filter(|_| has_more).map(|last| cursor_of(last).to_string()),
            items,
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Deletion {
    /// Deletes it though functions need it, and stops their schedules.
    #[serde(default)]
    #[param(required = false)]
    pub force: bool,
}

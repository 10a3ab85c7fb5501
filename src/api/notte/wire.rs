//! The shapes that several of Notte's routes share.

use axum::Json;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::api::services::App;
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::store::Window;

pub type Answer = Result<Json<Value>>;

pub fn cloud_only(what: &str) -> Error {
    Error {
        code: ErrorCode::NotSupported,
        ..Error::invalid(format!("{what} is a feature of Notte's cloud, which Errand does not have"))
    }
}

pub fn success() -> Json<Value> {
    Json(json!({"status": "success", "success": true, "message": "done"}))
}

/// Python writes `True` in a query.
pub fn flag<'de, D: Deserializer<'de>>(source: D) -> Result<Option<bool>, D::Error> {
    Ok(Some(String::deserialize(source)?.eq_ignore_ascii_case("true")))
}

#[derive(Deserialize)]
pub struct Pages {
    page: Option<i64>,
    page_size: Option<i64>,
    #[serde(default, deserialize_with = "flag")]
    pub only_active: Option<bool>,
}

impl Pages {
    fn numbers(&self) -> (i64, i64) {
        (self.page.unwrap_or(1), self.page_size.unwrap_or(10))
    }

    /// Everything up to one past the page, since our lists have cursors and no offsets.
    pub fn window(&self) -> Result<Window> {
        let (page, size) = self.numbers();
        check_range("page", Some(page), 1..=1000).and(check_range("page_size", Some(size), 1..=100))?;
        Ok(Window { before: None, limit: page * size + 1 })
    }

    pub fn answer<T>(&self, rows: Vec<T>, shape: impl Fn(T) -> Result<Value>) -> Answer {
        let ((page, size), found) = (self.numbers(), rows.len() as i64);
        let items: Vec<Value> = rows
            .into_iter()
            .skip(((page - 1) * size) as usize)
            .take(size as usize)
            .map(shape)
            .collect::<Result<_>>()?;
        Ok(Json(
            json!({"items": items, "page": page, "page_size": size, "has_next": found > page * size, "has_previous": page > 1}),
        ))
    }
}

/// The SDK always names a model, so one that this service lacks stands for the operator's.
pub fn known_model<'a>(app: &App, name: &'a Value) -> Option<&'a str> {
    name.as_str().filter(|name| app.runs.models.choose(Some(name)).is_ok())
}

//! A request log in the HTTP Archive format, version 1.2.

use serde_json::{Value, json};

use crate::page::LogExport;
use crate::types::{Header, LoggedRequest};

fn value_of<'a>(headers: &'a [Header], name: &str) -> &'a str {
    headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map_or("", |header| &header.value)
}

fn entry(logged: &LoggedRequest, body: Option<&String>) -> Value {
    let version = logged.protocol.as_deref().unwrap_or_default();
    let query = url::form_urlencoded::parse(logged.url.split_once('?').unwrap_or_default().1.as_bytes());
    let mut request = json!({
        "method": logged.method, "url": logged.url, "httpVersion": version, "cookies": [],
        "headers": logged.request_headers, "headersSize": -1,
        "queryString": query.map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>(),
        "bodySize": logged.request_body.as_ref().map_or(0, String::len),
    });
    if let Some(text) = &logged.request_body {
        request["postData"] = json!({"mimeType": value_of(&logged.request_headers, "content-type"), "text": text});
    }
    let mut content =
        json!({"size": body.map_or(0, String::len), "mimeType": logged.mime_type.as_deref().unwrap_or("x-unknown")});
    if let Some(text) = body {
        content["text"] = text.as_str().into();
    }
    let reason = logged.status.and_then(|status| axum::http::StatusCode::from_u16(status).ok()?.canonical_reason());
    let time = logged.duration_ms.max(logged.wait_ms).unwrap_or_default();
    let wait = logged.wait_ms.unwrap_or(time);
    json!({
        "startedDateTime": logged.started_at, "time": time, "request": request, "cache": {},
        "response": {
            "status": logged.status.unwrap_or_default(), "statusText": reason.unwrap_or_default(), "httpVersion": version,
            "cookies": [], "headers": logged.response_headers, "content": content, "headersSize": -1, "bodySize": -1,
            "redirectURL": value_of(&logged.response_headers, "location"),
            "_transferSize": logged.size.unwrap_or_default(), "_error": logged.error,
        },
        "timings": {"send": 0, "wait": wait, "receive": time - wait},
        "_resourceType": logged.kind,
    })
}

pub fn har_of(LogExport { requests, bodies }: &LogExport) -> Value {
    let entries: Value = requests.iter().map(|request| entry(request, bodies.get(&request.number))).collect();
    json!({"log": {"version": "1.2", "creator": {"name": "Errand", "version": env!("CARGO_PKG_VERSION")}, "entries": entries}})
}

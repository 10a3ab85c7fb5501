//! Reading a request and its headers from the browser's events.

use base64::prelude::*;
use serde_json::Value;

use super::fields::{FILE, Fields};
use super::protocol::operation_of;
use super::request::{Detail, Request, Sender};
use crate::page::devtools::{Devtools, text};
use crate::page::tabs::LONGEST_REQUEST_BODY;
use crate::text::clip;
use crate::types::{Header, RequestKind, is_safe_method};

const LONGEST_URL: usize = 16_000;
const MOST_HEADERS: usize = 100;
const LONGEST_HEADER: usize = 4096;

pub fn headers_of(headers: &Value) -> Vec<Header> {
    let all = headers.as_object().into_iter().flatten().take(MOST_HEADERS);
    all.map(|(name, value)| Header { name: clip(name, 100), value: clip(text(value), LONGEST_HEADER) }).collect()
}

/// `None` if the browser leaves it out, as it does with a large one.
fn body_of(request: &Value) -> Option<Vec<u8>> {
    let Some(parts) = request["postDataEntries"].as_array() else {
        return (request["hasPostData"] != true).then(Vec::new);
    };
    let part = |part: &Value| match part["bytes"].as_str() {
        Some(bytes) => BASE64_STANDARD.decode(bytes).ok(),
        None => (parts.len() > 1).then(|| FILE.into()),
    };
    Some(parts.iter().map(part).collect::<Option<Vec<_>>>()?.concat())
}

pub fn kind_of(name: &Value) -> RequestKind {
    serde_json::from_value(text(name).to_lowercase().into()).unwrap_or(RequestKind::Other("other".into()))
}

pub fn request_of(devtools: &Devtools, id: &str, kind: RequestKind, sender: Sender, request: &Value) -> Request {
    let (method, url, redactor) = (clip(text(&request["method"]), 32), text(&request["url"]), &devtools.redactor);
    let mut detail = Detail {
        url: devtools.page_text(&request["url"], LONGEST_URL),
        headers: headers_of(&request["headers"]),
        ..Detail::default()
    };
    let mut operation = None;
    if !is_safe_method(&method) {
        let (body, content_type) = (body_of(request), detail.header("content-type").unwrap_or_default().to_owned());
        detail.fields = Fields::of(url, &content_type, body.as_deref());
        detail.fields.all.iter_mut().flat_map(|(name, value)| [name, value]).for_each(|text| redactor.in_place(text));
        let written = body.filter(|body| !body.is_empty()).and_then(|body| String::from_utf8(body).ok());
        let is_call = method == "POST" && kind.is_scripted();
        operation = written.as_ref().filter(|_| is_call).and_then(|body| operation_of(url, &content_type, body));
        detail.body = written.filter(|body| body.len() <= LONGEST_REQUEST_BODY);
    }
    Request { operation, ..Request::new(id, method, kind, sender, detail) }
}

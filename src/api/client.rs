//! A client of `/v1`, for the command line and the MCP server.

use anyhow::Context;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;

use super::problem::Problem;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base_url: String,
    key: String,
}

impl Client {
    pub fn new(http: reqwest::Client, base_url: &str, key: &str) -> Self {
        Self { http, base_url: base_url.trim_end_matches('/').into(), key: key.trim().into() }
    }

    /// Tells one service and key from another. It holds the key.
    pub fn identity(&self) -> String {
        format!("{}\n{}", self.base_url, self.key)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/v1{path}", self.base_url)).bearer_auth(&self.key)
    }

    /// A refusal becomes an error that says what the service said.
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let unreachable =
            || format!("no service answers at {}; start one with `errand serve`, or set ERRAND_URL", self.base_url);
        let response = request.send().await.with_context(unreachable)?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status();
        Err(response.json::<Problem>().await.with_context(|| format!("{} answered {status}", self.base_url))?.into())
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Value> {
        Ok(self.send(self.request(Method::GET, path)).await?.json().await?)
    }

    pub async fn post(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        Ok(self.send(self.request(Method::POST, path).json(body)).await?.json().await?)
    }
}

/// The fields of a run that say how it went.
pub fn result_of(run: &Value) -> Value {
    let fields = "id status answer output partial verified checks evidence unverified failed_requests writes error waiting_for usage";
    fields.split(' ').map(|key| (key, run[key].clone())).collect()
}

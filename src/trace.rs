//! Spans in the OpenInference conventions. With no exporter set up, nothing is built.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::propagation::TraceContextPropagator;

use crate::error::Result;
use crate::model::{Model, Prompt, Reply};

/// Ends when it is dropped, also if its run is cancelled.
pub struct Span {
    context: Context,
    session: String,
    /// Its role in the agent graph.
    node: &'static str,
}

fn hidden(side: &str) -> bool {
    let setting = std::env::var(format!("OPENINFERENCE_HIDE_{}S", side.to_uppercase()));
    setting.is_ok_and(|value| value.eq_ignore_ascii_case("true"))
}

impl Span {
    /// The top span of a job, inside the caller's trace if `traceparent` names one.
    pub fn root(name: &'static str, kind: &'static str, traceparent: Option<&str>, session: &str) -> Self {
        let carrier: HashMap<String, String> =
            traceparent.map(|header| ("traceparent".into(), header.into())).into_iter().collect();
        let caller = TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
        Self::start(&caller, session, name.into(), kind, name)
    }

    fn start(parent: &Context, session: &str, name: String, kind: &'static str, node: &'static str) -> Self {
        let tracer = opentelemetry::global::tracer("errand");
        let attributes = [
            KeyValue::new("openinference.span.kind", kind),
            KeyValue::new("session.id", session.to_owned()),
            KeyValue::new("graph.node.id", node),
            KeyValue::new("graph.node.name", node),
        ];
        let span = tracer.span_builder(name).with_attributes(attributes).start_with_context(&tracer, parent);
        Self { context: parent.with_span(span), session: session.into(), node }
    }

    pub fn child(&self, name: impl Into<String>, kind: &'static str, node: &'static str) -> Self {
        let child = Self::start(&self.context, &self.session, name.into(), kind, node);
        child.set("graph.node.parent_id", self.node);
        child
    }

    pub fn set(&self, key: impl Into<opentelemetry::Key>, value: impl Into<opentelemetry::Value>) {
        self.context.span().set_attribute(KeyValue::new(key, value));
    }

    fn content(&self, side: &str, key: String, text: impl FnOnce() -> String) {
        if self.context.span().is_recording() {
            self.set(key, if hidden(side) { "__REDACTED__".into() } else { text() });
        }
    }

    /// `side` is `input` or `output`.
    pub fn text(&self, side: &str, text: &str) {
        self.content(side, format!("{side}.value"), || text.into());
    }

    pub fn json(&self, side: &str, value: &impl serde::Serialize) {
        self.content(side, format!("{side}.value"), || serde_json::to_string(value).unwrap_or_default());
        self.set(format!("{side}.mime_type"), "application/json");
    }

    pub fn settle(&self, failure: Option<&str>) {
        self.context.span().set_status(failure.map_or(Status::Ok, |message| Status::error(message.to_owned())));
    }

    /// Calls the model inside an LLM span.
    pub async fn ask(&self, model: &Model, prompt: &Prompt) -> Result<Reply> {
        let span = self.child(format!("model {}", prompt.name), "LLM", "model");
        span.text("input", &prompt.user);
        let message = |side: &str, index: usize, role: &'static str, text: &str| {
            span.set(format!("llm.{side}_messages.{index}.message.role"), role);
            span.content(side, format!("llm.{side}_messages.{index}.message.content"), || text.into());
        };
        message("input", 0, "system", &prompt.system);
        message("input", 1, "user", &prompt.user);
        let reply = model.complete(prompt).await;
        let (provider, name) = model.full_name().split_once('/').unwrap_or_default();
        span.set("llm.provider", provider.to_owned());
        span.set("llm.model_name", name.to_owned());
        let reply = reply.inspect_err(|error| span.settle(Some(&error.message)))?;
        span.text("output", &reply.text);
        message("output", 0, "assistant", &reply.text);
        span.set("llm.finish_reason", reply.finish_reason.clone());
        let usage = reply.usage;
        for (key, count) in [
            ("prompt", usage.input_tokens),
            ("completion", usage.output_tokens),
            ("total", usage.total_tokens),
            ("completion_details.reasoning", usage.reasoning_tokens),
            ("prompt_details.cache_read", usage.cached_tokens),
            ("prompt_details.cache_write", usage.cache_write_tokens),
        ] {
            span.set(format!("llm.token_count.{key}"), count as i64);
        }
        usage.cost.into_iter().for_each(|cost| span.set("llm.cost.total", cost));
        span.settle(None);
        crate::metrics::METRICS.count_tokens(usage.input_tokens, usage.output_tokens);
        Ok(reply)
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        self.context.span().end();
    }
}

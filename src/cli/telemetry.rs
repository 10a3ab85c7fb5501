//! Logs, and traces if a collector is named.

use std::io::IsTerminal;

use opentelemetry::KeyValue;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::EnvFilter;

/// Spans leave from their own thread through a bounded queue, so a dead collector costs a run nothing.
pub fn start(json: bool) -> anyhow::Result<Option<SdkTracerProvider>> {
    let wanted = std::env::var("RUST_LOG").unwrap_or_else(|_| "warn,errand=info".into());
    // At their lowest levels these print whole messages, with passwords and tokens.
    let quiet =
        "async_imap=off,fast_socks5=off,tungstenite=off,tokio_tungstenite=off,rmcp=warn,html5ever=off,pdf_extract=off";
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("{wanted},{quiet}")))
        .with_writer(std::io::stderr);
    if json {
        logs.json().init()
    } else {
        logs.with_ansi(std::io::stderr().is_terminal()).with_target(false).init()
    }

    let is_set = |name: &str| std::env::var_os(name).is_some();
    let disabled = std::env::var("OTEL_SDK_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("true"));
    if disabled || !is_set("OTEL_EXPORTER_OTLP_ENDPOINT") && !is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        return Ok(None);
    }
    let attributes = std::env::var("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default();
    let defaults = ["service.name", "openinference.project.name"].into_iter();
    let defaults =
        defaults.filter(|key| !(attributes.contains(key) || *key == "service.name" && is_set("OTEL_SERVICE_NAME")));
    let resource = Resource::builder().with_attributes(defaults.map(|key| KeyValue::new(key, "errand"))).build();
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build()?;
    let provider = SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build();
    opentelemetry::global::set_tracer_provider(provider.clone());
    Ok(Some(provider))
}

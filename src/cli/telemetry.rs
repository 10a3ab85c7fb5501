//! Logs, and traces if a collector is named.

use std::io::IsTerminal;

use anyhow::bail;
use opentelemetry::KeyValue;
use opentelemetry_otlp::tonic_types::transport::ClientTlsConfig;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithTonicConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::EnvFilter;

/// Spans leave from their own thread through a bounded queue, so a dead collector costs a run nothing.
pub fn start(json: bool) -> anyhow::Result<Option<SdkTracerProvider>> {
    let wanted = std::env::var("RUST_LOG").unwrap_or_else(|_| "warn,errand=info".into());
    // At their lowest levels these print whole messages, with passwords and tokens.
    let quiet = "async_imap=off,fast_socks5=off,tungstenite=off,tokio_tungstenite=off,rmcp=warn,html5ever=off,pdf_extract=off,\
        aws_config=off,aws_sigv4=off,aws_smithy_runtime=off,azure_identity=off,typespec_client_core=off";
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("{wanted},{quiet}")))
        .with_writer(std::io::stderr);
    if json {
        logs.json().init()
    } else {
        logs.with_ansi(std::io::stderr().is_terminal()).with_target(false).init()
    }

    let is_set = |name: &str| std::env::var_os(name).is_some();
    let setting = |name: &str| std::env::var(name).ok().map(|value| value.trim().to_lowercase());
    let is_exported = match setting("OTEL_TRACES_EXPORTER").as_deref() {
        _ if setting("OTEL_SDK_DISABLED").is_some_and(|value| value == "true") => false,
        None => is_set("OTEL_EXPORTER_OTLP_ENDPOINT") || is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"),
        Some(names) if names.split(',').any(|name| name.trim() == "otlp") => true,
        Some("none") => false,
        Some(other) => bail!("OTEL_TRACES_EXPORTER is {other:?}; it must be otlp or none"),
    };
    if !is_exported {
        return Ok(None);
    }
    let attributes = std::env::var("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default();
    let defaults = ["service.name", "openinference.project.name"].into_iter();
    let defaults =
        defaults.filter(|key| !(attributes.contains(key) || *key == "service.name" && is_set("OTEL_SERVICE_NAME")));
    let resource = Resource::builder().with_attributes(defaults.map(|key| KeyValue::new(key, "errand"))).build();
    let exporter =
        match setting("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL").or(setting("OTEL_EXPORTER_OTLP_PROTOCOL")).as_deref() {
            None | Some("http/protobuf") => {
                SpanExporter::builder().with_http().with_protocol(Protocol::HttpBinary).build()?
            }
            Some("grpc") => {
                let endpoint = setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or(setting("OTEL_EXPORTER_OTLP_ENDPOINT"));
                let builder = SpanExporter::builder().with_tonic();
                match endpoint.is_some_and(|url| url.starts_with("https")) {
                    true => builder.with_tls_config(ClientTlsConfig::new().with_native_roots()).build()?,
                    false => builder.build()?,
                }
            }
            Some(other) => bail!("OTEL_EXPORTER_OTLP_PROTOCOL is {other:?}; it must be http/protobuf or grpc"),
        };
    let provider = SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build();
    opentelemetry::global::set_tracer_provider(provider.clone());
    Ok(Some(provider))
}

//! This node's Prometheus metrics.

use std::sync::LazyLock;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Histogram>,
    runs: Family<Labels, Counter>,
    tokens: Family<Labels, Counter>,
    pub queue_depth: Gauge,
    pub sessions: Gauge,
    pub free_slots: Gauge,
    pub warm_browsers: Gauge,
    pub tasks: Gauge,
}

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let mut registry = Registry::with_prefix("errand");
    let requests: Family<Labels, Histogram> =
        Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.002, 3.0, 10)));
    registry.register("http_request_seconds", "Time to answer, by route and status", requests.clone());
    let [runs, tokens] =
        [("runs_finished", "Runs that this node ended"), ("model_tokens", "Tokens spent")].map(|(name, help)| {
            let counters = Family::<Labels, Counter>::default();
            registry.register(name, help, counters.clone());
            counters
        });
    let [queue_depth, sessions, free_slots, warm_browsers, tasks] = [
        ("queue_depth", "Queued runs, across all nodes"),
        ("sessions", "Open sessions"),
        ("free_slots", "Room for more sessions"),
        ("warm_browsers", "Browsers ready in the pool"),
        ("tasks", "Live asynchronous tasks"),
    ]
    .map(|(name, help)| {
        let gauge = Gauge::default();
        registry.register(name, help, gauge.clone());
        gauge
    });
    Metrics { registry, requests, runs, tokens, queue_depth, sessions, free_slots, warm_browsers, tasks }
});

impl Metrics {
    pub fn time_request(&self, route: &str, status: u16, seconds: f64) {
        self.requests.get_or_create(&vec![("route", route.into()), ("status", status.to_string())]).observe(seconds);
    }

    pub fn count_run(&self, outcome: &str) {
        self.runs.get_or_create(&vec![("outcome", outcome.into())]).inc();
    }

    pub fn count_tokens(&self, input: u64, output: u64) {
        for (direction, count) in [("input", input), ("output", output)] {
            self.tokens.get_or_create(&vec![("direction", direction.into())]).inc_by(count);
        }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

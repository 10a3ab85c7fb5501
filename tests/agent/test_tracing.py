import gzip
from concurrent.futures import ThreadPoolExecutor

import grpc

from harness import Gate, act, done, eventually
from harness.collector import attributes, spans_at
from harness.pages import sign_up

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


def test_spans_follow_openinference_inside_the_callers_trace(launch, model, site, other_site):
    other_site["/v1/traces"] = ""
    errand = launch(OTEL_EXPORTER_OTLP_ENDPOINT=other_site.url, OTEL_BSP_SCHEDULE_DELAY=20)
    model.play({"plan": ["Submit"]}, act("click", "Submit"), done())
    run = errand.wait(
        errand.ok(
            "POST",
            "/v1/runs",
            {"task": "Sign up", "url": sign_up(site), "planner": True},
            headers={"traceparent": f"00-{TRACE}-{PARENT}-01"},
        )
    )
    root = eventually(lambda: next((span for span in spans_at(other_site) if span.name == "run"), None))
    spans = {span.span_id: span for span in spans_at(other_site)}
    assert root.parent_span_id.hex() == PARENT and {span.trace_id.hex() for span in spans.values()} == {TRACE}
    edges = {
        (spans[span.parent_span_id].name, span.name, attributes(span)["openinference.span.kind"])
        for span in spans.values()
        if span.name != "run"
    }
    assert edges >= {
        ("run", "planning", "CHAIN"),
        ("planning", "model plan", "LLM"),
        ("run", "execution", "CHAIN"),
        ("execution", "step 1", "CHAIN"),
        ("step 1", "model step", "LLM"),
        ("step 1", "click", "TOOL"),
        ("step 1", "observe", "CHAIN"),
    }
    for span in spans.values():
        assert attributes(span)["session.id"] == run["session_id"]
        assert (
            span.name == "run"
            or attributes(span)["graph.node.parent_id"] == attributes(spans[span.parent_span_id])["graph.node.id"]
        )
    call = attributes(next(span for span in spans.values() if span.name == "model step"))
    assert (call["llm.model_name"], call["llm.token_count.total"], call["llm.input_messages.1.message.content"]) == (
        "scripted",
        110,
        model.prompts[1],
    )
    assert attributes(root)["openinference.span.kind"] == "AGENT"


def test_a_collector_that_hangs_holds_up_no_run(launch, other_site):
    other_site["/v1/traces"] = collector = Gate()
    errand = launch(
        OTEL_EXPORTER_OTLP_ENDPOINT=other_site.url, OTEL_BSP_SCHEDULE_DELAY=1, OTEL_EXPORTER_OTLP_TIMEOUT=600_000
    )
    errand.succeed()
    collector.wait()
    errand.succeed()
    assert len(other_site.requests) == 1


def test_the_standard_settings_choose_grpc_gzip_or_nothing(launch, stack, other_site):
    received, server = [], grpc.server(ThreadPoolExecutor(1))
    export = grpc.unary_unary_rpc_method_handler(lambda request, _: received.append(request) or b"")
    service = "opentelemetry.proto.collector.trace.v1.TraceService"
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {"Export": export})])
    port, other_site["/v1/traces"] = server.add_insecure_port("127.0.0.1:0"), ""
    server.start()
    stack.callback(server.stop, 0)
    errand = launch(OTEL_EXPORTER_OTLP_ENDPOINT=other_site.url, OTEL_TRACES_EXPORTER="none")
    over_grpc = {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc", "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}"}
    for settings in [{"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}, over_grpc]:
        errand.succeed()
        errand.stop()
        assert bool(other_site.requests) == (settings is over_grpc)
        errand.env |= settings
        errand.start()
    errand.succeed()
    errand.stop()
    assert b"openinference" in gzip.decompress(other_site.requests[0].body) and b"openinference" in received[0]
    assert "http/protobuf or grpc" in errand.cli("serve", check=False, OTEL_EXPORTER_OTLP_PROTOCOL="http/json").stderr

"""Reading the spans that an OTLP endpoint was sent."""

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def spans_at(site):
    batches = [ExportTraceServiceRequest.FromString(request.body) for request in site.hits("/v1/traces")]
    return [
        span
        for batch in batches
        for resource in batch.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


def attributes(span):
    return {item.key: getattr(item.value, item.value.WhichOneof("value")) for item in span.attributes}

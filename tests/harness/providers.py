"""Mocks of the providers, which read requests and write replies with the types of the official SDKs."""

import functools
import json
import re
from dataclasses import dataclass

import jsonschema
from pydantic import TypeAdapter

from .site import Response, Site

AWS = {"AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": "aws-secret", "AWS_SESSION_TOKEN": "aws-token"}


@dataclass
class Said:
    """Every reply takes 100 tokens, of which 40 are cached, and gives 30, of which 20 are thought."""

    reply: dict
    # "whole", "truncated" or "refused"
    ending: str = "whole"

    def pick(self, whole, truncated, refused):
        return {"whole": whole, "truncated": truncated, "refused": refused}[self.ending]


def closed(schema):
    if isinstance(schema, dict):
        schema = {key: closed(inner) for key, inner in schema.items()}
        return (
            {"additionalProperties": False} | schema
            if schema.get("type") == "object" and "properties" in schema
            else schema
        )
    return [closed(inner) for inner in schema] if isinstance(schema, list) else schema


@functools.cache
def validator(params):
    """A TypedDict as a schema that allows no other fields."""
    return jsonschema.Draft202012Validator(closed(TypeAdapter(params).json_schema()))


def built(model, /, **fields):
    return model.model_validate(fields).model_dump(mode="json", exclude_none=True, by_alias=True)


def subschemas(schema):
    yield schema
    items = [schema["items"]] if "items" in schema else []
    for child in [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *items]:
        yield from subschemas(child)


def check_strict(wanted):
    for part in subschemas(wanted["schema"]) if wanted.get("strict") else []:
        assert not {"oneOf", "allOf", "not", "if"} & part.keys() and {"type", "anyOf"} & part.keys()
        if "properties" in part:
            assert part["additionalProperties"] is False and part["required"] == list(part["properties"])
        starts = [
            json.dumps(next(iter(one["properties"].items()))) for one in part.get("anyOf", []) if "properties" in one
        ]
        assert len(starts) == len(set(starts)), "branches start alike"


def check_for_gemini(schema):
    for part in subschemas(schema):
        assert all(value != "" and type(value) in (str, int, float) for value in part.get("enum", [])), part
        assert part.get("maxItems", 0) < 20


def chat(body, said, **usage):
    from openai.types.chat import ChatCompletion
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    validator(CompletionCreateParamsNonStreaming).validate(body)
    message = {
        "role": "assistant",
        "content": json.dumps(said.reply),
        "refusal": said.pick(None, None, "I cannot help"),
    }
    details = {"prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens_details": {"reasoning_tokens": 20}}
    usage = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130, **details, **usage}
    choice = {"index": 0, "message": message, "finish_reason": said.pick("stop", "length", "stop")}
    return built(ChatCompletion, id="1", object="chat.completion", created=0, model="m", choices=[choice], usage=usage)


def openai(body, said):
    assert "max_tokens" not in body
    check_strict(body.get("response_format", {}).get("json_schema", {}))
    return chat(body, said)


def gemini(body, said):
    check_for_gemini(body["response_format"]["json_schema"]["schema"])
    answer = chat(body, said, completion_tokens=10, completion_tokens_details=None)
    if said.ending == "refused":
        answer["choices"] = [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]
    return answer


def openrouter(body, said):
    """It publishes no types for what it adds to OpenAI's."""
    assert body.pop("provider") == {"require_parameters": True} and "reasoning_effort" not in body
    body.pop("reasoning", None)
    return chat(json.loads(json.dumps(body).replace(', "cache_control": {"type": "ephemeral"}', "")), said)


def ollama(body, said):
    assert "max_completion_tokens" not in body and "tool_choice" not in body
    return chat(body, said)


def together(body, said):
    from together.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    validator(CompletionCreateParamsNonStreaming).validate(body)
    assert body["max_tokens"] > 2048 and body.pop("context_length_exceeded_behavior") == "truncate"
    return chat(body, said)


def responses(body, said):
    from openai.types.responses import Response as Answer
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    validator(ResponseCreateParamsNonStreaming).validate(body)
    check_strict(body["text"]["format"])
    assert body["store"] is False
    text = {"type": "output_text", "text": json.dumps(said.reply), "annotations": []}
    content = said.pick([text], [text], [text, {"type": "refusal", "refusal": "I cannot help"}])
    message = {"type": "message", "id": "2", "role": "assistant", "status": "completed", "content": content}
    usage = {"input_tokens": 100, "output_tokens": 30, "total_tokens": 130}
    usage |= {"input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0}}
    return built(
        Answer,
        **{"id": "1", "object": "response", "created_at": 0, "model": "m", "tools": [], "tool_choice": "auto"},
        parallel_tool_calls=False,
        status=said.pick("completed", "incomplete", "completed"),
        incomplete_details=said.pick(None, {"reason": "max_output_tokens"}, None),
        output=[{"type": "reasoning", "id": "3", "summary": []}, message],
        usage=usage | {"output_tokens_details": {"reasoning_tokens": 20}},
    )


def anthropic(body, said):
    from anthropic.types import Message
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    if body.pop("anthropic_version", None) == "vertex-2023-10-16":
        assert "model" not in body
        body["model"] = "in the path"
    # The SDK has dropped it, since only older models take it.
    body.pop("temperature", None)
    validator(MessageCreateParamsNonStreaming).validate(body)
    assert body["tool_choice"]["type"] == "auto" and not body["tools"][0].get("strict")
    call = {"type": "tool_use", "id": "1", "name": "step", "input": said.reply}
    usage = {"input_tokens": 30, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 30, "output_tokens": 30}
    return built(
        Message,
        **{"id": "1", "type": "message", "role": "assistant", "model": "m"},
        content=[{"type": "thinking", "thinking": "hm", "signature": ""}, call],
        stop_reason=said.pick("tool_use", "max_tokens", "refusal"),
        usage=usage | {"output_tokens_details": {"thinking_tokens": 20}},
    )


def vertex(body, said):
    from google.genai import types

    assert body.keys() == {"systemInstruction", "contents", "generationConfig"}
    for content in [body["systemInstruction"], *body["contents"]]:
        types.Content.model_validate_json(json.dumps(content))
    check_for_gemini(types.GenerationConfig.model_validate(body["generationConfig"]).response_json_schema)
    parts = [{"text": '{"actions": []}', "thought": True}, {"text": json.dumps(said.reply)}]
    usage = {"prompt_token_count": 100, "cached_content_token_count": 40, "candidates_token_count": 10}
    return built(
        types.GenerateContentResponse,
        candidates=[{"content": {"parts": parts}, "finish_reason": said.pick("STOP", "MAX_TOKENS", "SAFETY")}],
        usage_metadata=usage | {"thoughts_token_count": 20},
    )


def bedrock(body, said):
    from botocore.session import get_session
    from botocore.validate import validate_parameters

    converse = get_session().get_service_model("bedrock-runtime").operation_model("Converse")
    validate_parameters(body | {"modelId": "in the path"}, converse.input_shape)
    call = {"toolUse": {"toolUseId": "1", "name": "step", "input": said.reply}}
    answer = {
        "output": {"message": {"role": "assistant", "content": [{"text": "Well."}, call]}},
        "stopReason": said.pick("tool_use", "max_tokens", "guardrail_intervened"),
        "usage": {"inputTokens": 60, "cacheReadInputTokens": 40, "outputTokens": 30, "totalTokens": 130},
        "metrics": {"latencyMs": 1},
    }
    validate_parameters(answer, converse.output_shape)
    return answer


def is_signed_for_aws(request):
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    names, signature = re.search(r"SignedHeaders=(.*), Signature=(\w+)", request.headers["authorization"]).groups()
    headers = {name: request.headers[name] for name in names.split(";")}
    same = AWSRequest("POST", f"http://{headers['host']}{request.path}", headers, request.body)
    same.context["timestamp"], signer = (
        headers["x-amz-date"],
        SigV4Auth(Credentials(*AWS.values()), "bedrock", "eu-west-1"),
    )
    expected = signer.signature(signer.string_to_sign(same, signer.canonical_request(same)), same)
    return signature == expected and headers["x-amz-security-token"] == "aws-token"


VERTEX = "/vertex/projects/shop/locations/europe-west4/publishers"
MODEL = "some/model:1"
# The path, the mock, and the header that must come.
PROVIDERS = {
    "openai": ("/openai/chat/completions", openai, ("authorization", "Bearer key-openai")),
    "openai-responses": ("/openai/responses", responses, ("authorization", "Bearer key-openai")),
    "azure": ("/azure/openai/v1/chat/completions", openai, ("api-key", "key-azure")),
    "azure-responses": ("/azure/openai/v1/responses", responses, ("api-key", "key-azure")),
    "anthropic": ("/anthropic/messages", anthropic, ("x-api-key", "key-anthropic")),
    "bedrock": ("/bedrock/model/some%2Fmodel%3A1/converse", bedrock, None),
    "vertex": (f"{VERTEX}/google/models/some%2Fmodel%3A1:generateContent", vertex, ("authorization", "Bearer granted")),
    "vertex-anthropic": (
        f"{VERTEX}/anthropic/models/some%2Fmodel%3A1:rawPredict",
        anthropic,
        ("authorization", "Bearer granted"),
    ),
    "gemini": ("/gemini/chat/completions", gemini, ("authorization", "Bearer key-gemini")),
    "together": ("/together/chat/completions", together, ("authorization", "Bearer key-together")),
    "openrouter": ("/openrouter/chat/completions", openrouter, ("authorization", "Bearer key-openrouter")),
    "ollama": ("/ollama/chat/completions", ollama, ("authorization", "Bearer key-ollama")),
    "our-gateway": ("/gateway/messages", anthropic, ("x-api-key", "key-gateway")),
}


class Providers(Site):
    """Each answers with the next of `script`, whose last entry repeats."""

    def __init__(self, folder):
        super().__init__({path: self._enforcing(mock, header) for path, mock, header in PROVIDERS.values()})
        self["/token"] = {"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}
        user = {"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"}
        (folder / "google.json").write_text(json.dumps(user | {"token_uri": f"{self.url}/token"}))
        keyed = ["openai", "anthropic", "gemini", "together", "openrouter", "ollama"]
        self.script, self.settings = (
            [],
            {
                **{f"{name.upper()}_BASE_URL": f"{self.url}/{name}" for name in keyed},
                **{f"{name.upper()}_API_KEY": f"key-{name}" for name in keyed},
                "AZURE_OPENAI_ENDPOINT": f"{self.url}/azure/openai/deployments/one/chat/completions?api-version=2024-10-21",
                "AZURE_OPENAI_API_KEY": "key-azure",
                **AWS,
                "AWS_REGION": "eu-west-1",
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": f"{self.url}/bedrock",
                "GOOGLE_APPLICATION_CREDENTIALS": folder / "google.json",
                "GOOGLE_CLOUD_PROJECT": "shop",
                "GOOGLE_CLOUD_LOCATION": "europe-west4",
                "GOOGLE_VERTEX_BASE_URL": f"{self.url}/vertex",
                "ERRAND_ENDPOINT_OUR_GATEWAY_URL": f"{self.url}/gateway",
                "ERRAND_ENDPOINT_OUR_GATEWAY_API_KEY": "key-gateway",
                "ERRAND_ENDPOINT_OUR_GATEWAY_LIKE": "anthropic",
            },
        )

    def _enforcing(self, mock, header):
        def answer(request):
            try:
                assert request.headers[header[0]] == header[1] if header else is_signed_for_aws(request)
                return mock(request.json, self.script.pop(0) if self.script[1:] else self.script[0])
            except Exception as broken:
                return Response({"error": {"message": repr(broken)[:600]}}, 402)

        return answer

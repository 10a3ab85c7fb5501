"""Each adapter against a mock that refuses what its provider's documents say the provider refuses."""

import json
from contextlib import closing

import jsonschema
import pytest

from harness import Errand, Model, Response, Site, done

SCHEMA = {
    "type": "object",
    "required": ["ticket"],
    "$defs": {"n": {"type": "integer", "minimum": 1}},
    "properties": {
        "ticket": {"$ref": "#/$defs/n"},
        "note": {"oneOf": [{"type": "string", "minLength": 2}, {"type": "integer"}]},
    },
}
REPLY = {
    "reason": "r",
    "plan": None,
    "memory": None,
    "actions": [
        {
            "type": "done",
            "success": True,
            "answer": "a",
            "output": {"ticket": 7, "note": None},
            "evidence": None,
            "labels": None,
        }
    ],
}
NAMES = ["openai", "anthropic", "gemini", "together", "openrouter", "ollama"]


def subschemas(schema):
    yield schema
    for child in [
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", []),
        *([schema["items"]] if "items" in schema else []),
    ]:
        yield from subschemas(child)


def openai(request):
    body, wanted = request.json, request.json["response_format"]["json_schema"]
    assert not {"max_tokens", "tools"} & body.keys() and body["max_completion_tokens"] == 900
    if wanted.get("strict"):
        for part in subschemas(wanted["schema"]):
            assert not {"oneOf", "allOf", "not", "if"} & part.keys() and {"type", "anyOf"} & part.keys()
            assert "properties" not in part or (
                part["additionalProperties"] is False and part["required"] == list(part["properties"])
            )
        jsonschema.validate(REPLY, wanted["schema"])
    return Model.completion(REPLY)


def anthropic(request):
    body = request.json
    assert (request.headers["x-api-key"], request.headers["anthropic-version"]) == ("key-anthropic", "2023-06-01")
    assert body["max_tokens"] and body["system"][-1]["cache_control"] == {"type": "ephemeral"}
    assert [message["role"] for message in body["messages"]] == ["user"] and body["tool_choice"]["type"] == "auto"
    assert body["tools"][0]["input_schema"]["type"] == "object" and not body["tools"][0].get("strict")
    assert body["messages"][0]["content"][0]["source"]["media_type"] == "image/jpeg"
    usage = {"input_tokens": 30, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 30, "output_tokens": 10}
    return {
        "content": [{"type": "thinking", "thinking": "hm"}, {"type": "tool_use", "name": "step", "input": REPLY}],
        "stop_reason": "tool_use",
        "usage": usage,
    }


def gemini(request):
    assert "reasoning_effort" not in request.json and "$ref" not in json.dumps(request.json["response_format"])
    return Model.completion(REPLY)


def together(request):
    assert "max_completion_tokens" not in request.json
    return {"choices": [{"message": {"content": json.dumps(REPLY)}, "finish_reason": "eos"}]}


def openrouter(request):
    assert request.json["provider"] == {"require_parameters": True}
    return Model.completion(REPLY)


def ollama(request):
    assert request.json["max_tokens"] == 900 and "tool_choice" not in request.json
    assert request.json["messages"][1]["content"][1]["image_url"]["url"].startswith("data:image/jpeg;base64,")
    return Model.completion(REPLY)


def enforcing(name):
    def answer(request):
        try:
            assert "temperature" not in request.json and request.json["model"] == "some/model"
            assert name == "anthropic" or request.headers["authorization"] == f"Bearer key-{name}"
            return globals()[name](request)
        except (AssertionError, KeyError, jsonschema.ValidationError) as broken:
            return Response({"error": {"message": repr(broken)}}, 403)

    return answer


@pytest.fixture(scope="module")
def providers():
    routes = {f"/{name}/{'messages' if name == 'anthropic' else 'chat/completions'}": enforcing(name) for name in NAMES}
    with closing(Site(routes)) as mock:
        settings = {
            f"{name.upper()}_{key}": value
            for name in NAMES
            for key, value in [("BASE_URL", f"{mock.url}/{name}"), ("API_KEY", f"key-{name}")]
        }
        with Errand(ERRAND_MODEL_MAX_REPLY_TOKENS=900, **settings) as errand:
            yield errand, mock


@pytest.mark.parametrize("name", NAMES)
def test_provider(providers, site, name):
    errand, mock = providers
    run = errand.succeed(url=site.page("Ticket 7"), model=f"{name}/some/model", response_format=SCHEMA, vision=True)
    usage = run["usage"]
    assert run["output"] == {"ticket": 7} and usage["model_calls"] == 1
    assert usage["estimated"] if name == "together" else (usage["input_tokens"], usage["cached_tokens"]) == (100, 40)
    assert name != "openai" or mock.requests[-1].json["response_format"]["json_schema"]["strict"]


def test_openai_is_not_strict_about_a_schema_that_does_not_fit(providers):
    errand, mock = providers
    errand.succeed(model="openai/some/model", response_format={"type": "object", "additionalProperties": True})
    assert "strict" not in mock.requests[-1].json["response_format"]["json_schema"]


def test_function_calling(launch, model):
    call = {"function": {"name": "step", "arguments": json.dumps(REPLY)}}
    model.play(Response({"choices": [{"message": {"content": None, "tool_calls": [call]}, "finish_reason": "stop"}]}))
    launch(ERRAND_MODEL_MODE="function").succeed()
    assert model.bodies[0]["tools"][0]["function"]["name"] == "step" and "response_format" not in model.bodies[0]


def refusal(status, headers=None, **error):
    return Response({"error": {"message": "no", **error}}, status, headers or {})


@pytest.mark.parametrize(
    "failure",
    [
        refusal(429, {"retry-after": "0"}),
        refusal(529, {"retry-after-ms": "5"}),
        refusal(200, code=502),
        Response([{"error": {"message": "busy"}}], 503),
    ],
)
def test_what_is_worth_retrying_is_retried(errand, model, failure):
    model.play(failure, done())
    assert errand.succeed(max_steps=1)["steps"] == 1 and len(model.bodies) == 2


@pytest.mark.parametrize(
    "failure",
    [
        refusal(401),
        refusal(402),
        refusal(429, type="insufficient_quota"),
        refusal(429, {"retry-after": "3600"}),
        refusal(400, message="Your credit balance is too low"),
    ],
)
def test_what_is_not_is_not(errand, model, failure):
    model.play(failure, done())
    run = errand.run()
    assert (
        run["error"]["code"] == "model_error"
        and str(failure.status) in run["error"]["message"]
        and len(model.bodies) == 1
    )


def test_a_refused_schema_is_not_sent_again(errand, model):
    model.play(
        refusal(400, message="Invalid schema for response_format"),
        done(output={"ticket": 0}),
        done(output={"ticket": 1}),
    )
    assert errand.succeed(response_format=SCHEMA)["output"] == {"ticket": 1}
    assert ["response_format" in body for body in model.bodies] == [True, False, False]


@pytest.mark.parametrize("read,status", [(2050, "failed"), (4400, "succeeded")])
def test_a_prompt_that_ollama_cut_short_is_an_error(launch, site, read, status):
    completion = Model.completion(REPLY)
    completion.body["usage"]["prompt_tokens"] = read
    site["/v1/chat/completions"] = completion
    errand = launch(ERRAND_MODEL="ollama/small", ERRAND_MODEL_BASE_URL="", OLLAMA_BASE_URL=f"{site.url}/v1")
    run = errand.run(url=site.page("<p>Many words on a long page." * 500))
    assert run["status"] == status and (status == "succeeded" or "OLLAMA_CONTEXT_LENGTH" in run["error"]["message"])

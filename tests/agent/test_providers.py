"""Each provider's protocol, against a mock made of its own SDK's types."""

import json
from contextlib import closing

import jsonschema
import pytest

from harness import Errand, Model, Response
from harness.providers import MODEL, PROVIDERS, Providers, Said

SCHEMA = {
    "type": "array",
    "maxItems": 500,
    "$defs": {"n": {"type": "integer", "minimum": 1}},
    "items": {
        "type": "object",
        "required": ["ticket"],
        "properties": {
            "ticket": {"$ref": "#/$defs/n"},
            "note": {"oneOf": [{"type": "string", "minLength": 2}, {"type": "integer"}]},
        },
    },
}
TOOLS = [
    {"name": name, "parameters": {"type": "object", "properties": {"id": {"type": kind}}}}
    for name, kind in [("one", "string"), ("two", "integer")]
]
DONE = {"type": "done", "success": True, "answer": "a", "output": [{"ticket": 7, "note": None}], "selection": "all"}
REPLY = {
    "reason": "r",
    "plan": None,
    "memory": None,
    "secrets": None,
    "actions": [DONE | {"evidence": None, "labels": None, "not_found": None}],
}
MARKS = {
    "prompt_cache_breakpoint": "openai azure",
    "cache_control": "anthropic gateway openrouter",
    "cachePoint": "bedrock",
}
PAGE = "<ul><li>Ticket 7</ul><form method=post action=/order><button>Order</button></form>"


@pytest.fixture(scope="module")
def providers(tmp_path_factory):
    prices = {f"{name}/{MODEL}": {"input": 2, "output": 10, "cached": 0.5} for name in PROVIDERS}
    with (
        closing(Providers(tmp_path_factory.mktemp("providers"))) as mock,
        Errand(ERRAND_MODEL_PRICES=json.dumps(prices), **mock.settings) as errand,
    ):
        yield errand, mock


# One test, since the SDKs take seconds to load.
def test_every_provider_is_asked_in_its_own_way_and_understood(providers, site):
    errand, mock = providers
    session = errand.session(site.page(PAGE))
    for name in PROVIDERS:
        mock.script = [Said(REPLY | {"actions": [{"type": "click", "selector": "button"}]}, "truncated"), Said(REPLY)]
        asked = {"session_id": session.id, "model": f"{name}/{MODEL}", "response_format": SCHEMA, "tools": TOOLS}
        run = errand.succeed(
            **asked, vision=True, reasoning_effort="low", temperature=0.25, instructions="Be brief, Zoë."
        )
        assert run["output"] == [{"ticket": 7}] and errand.steps(run)[0]["error"]["code"] == "reply_truncated", name
        usage, sent = errand.steps(run)[1]["usage"], json.dumps(mock.requests[-1].json, ensure_ascii=False)
        counts = [usage[f"{kind}_tokens"] for kind in ["input", "cached", "output", "reasoning", "total"]]
        assert counts == [100, 40, 30, 0 if name == "bedrock" else 20, 130], name
        assert run["usage"]["cost"] == pytest.approx(run["usage"]["model_calls"] * 440e-6)
        assert all(part in sent for part in ["Be brief, Zoë.", "0.25", "/9j/"]) and '"low"' in sent.lower(), name
        for mark, names in MARKS.items():
            assert sent.count(f'"{mark}"') == (2 if set(name.split("-")) & set(names.split()) else 0), name
        if name == "openai":
            wanted = mock.requests[-1].json["response_format"]["json_schema"]
            assert wanted["strict"]
            jsonschema.validate(REPLY, wanted["schema"])

        mock.script = [Said(REPLY | {"actions": [{"type": "click", "selector": "button"}]}, "refused")]
        run = errand.run(**asked)
        assert (run["error"]["code"], run["usage"]["model_calls"]) == ("model_refused", 1), (name, run["error"])
        assert "temperature" not in json.dumps(mock.requests[-1].json)

        mock.script = [Said({"output": {"ticket": 7}})]
        assert session.scrape(model=asked["model"], instructions="The ticket")["output"] == {"ticket": 7}
        assert not any(f'"{mark}"' in json.dumps(mock.requests[-1].json) for mark in MARKS)
    assert not site.writes and "model.downgraded" not in errand.log.read_text() and len(mock.hits("/token")) == 2

    mock.script = [Said(REPLY | {"actions": [DONE | {"output": {}}]})]
    errand.succeed(model=f"openai/{MODEL}", response_format={"type": "object", "additionalProperties": True})
    assert "strict" not in mock.requests[-1].json["response_format"]["json_schema"]

    mock.script = [Said(REPLY | {"actions": [{"type": "scroll"}]})]
    run = errand.run(model=f"gemini/{MODEL}", max_cost=0.001)
    assert (run["error"]["code"], run["usage"]["model_calls"]) == ("cost_budget", 2)
    unpriced = {"task": "Go", "model": "gemini/other", "max_cost": 1}
    assert "ERRAND_MODEL_PRICES" in errand.refused("POST", "/v1/runs", unpriced)[2]


def test_function_calling_with_actions_written_as_a_string(launch, model):
    call = {"function": {"name": "step", "arguments": json.dumps(REPLY | {"actions": json.dumps(REPLY["actions"])})}}
    model.play(Response({"choices": [{"message": {"content": None, "tool_calls": [call]}, "finish_reason": "eos"}]}))
    errand = launch(ERRAND_MODEL_MODE="function", AWS_REGION="eu-west-1", GOOGLE_CLOUD_PROJECT="shop")
    assert errand.succeed()["usage"] | {"estimated": True, "cost": None} == errand.succeed()["usage"]
    assert model.bodies[0]["tools"][0]["function"]["name"] == "step" and "response_format" not in model.bodies[0]
    for cloud in ["bedrock", "vertex"]:
        assert "ERRAND_PROVIDERS" in errand.refused("POST", "/v1/runs", {"task": "Go", "model": f"{cloud}/any"})[2]


def test_a_prompt_that_ollama_cut_short_is_an_error(launch, site):
    errand = launch(ERRAND_MODEL="ollama/small", OLLAMA_BASE_URL=f"{site.url}/v1")
    for read, status in [(2050, "failed"), (4400, "succeeded")]:
        site["/v1/chat/completions"] = completion = Model.completion(REPLY)
        completion.body["usage"]["prompt_tokens"] = read
        run = errand.run(url=site.page("<p>Many words on a long page." * 500))
        assert run["status"] == status and (status == "succeeded" or "OLLAMA_CONTEXT_LENGTH" in run["error"]["message"])

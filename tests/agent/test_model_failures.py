"""What is waited out, what is asked another way, and what is given up on."""

import json
import secrets

import pytest

from harness import Gate, Model, Response, done


def refusal(status, headers=None, **error):
    return Response({"error": {"message": "non", **error}}, status, headers or {})


def notices(errand, run):
    return [(name, data) for _, name, data in errand.events(run) if name.startswith("model.")]


@pytest.fixture
def name():
    """A rate limit holds for every run of a model, so each test has its own."""
    return f"compatible/{secrets.token_hex(4)}"


@pytest.mark.parametrize(
    "failure,seconds",
    [
        (refusal(429, {"retry-after": "700"}), 700),
        (refusal(529, {"retry-after-ms": "300000"}), 300),
        (refusal(429, {"x-ratelimit-reset": "200"}), 200),
        (Response([{"error": {"details": [{"@type": "RetryInfo", "retryDelay": "400s"}]}}], 429), 400),
    ],
)
def test_a_rate_limit_is_waited_for_as_the_provider_says_by_every_run(errand, model, name, failure, seconds):
    model.play(failure)
    waiting = errand.start_run(model=name)
    with errand.http.stream(
        "GET", f"/v1/runs/{waiting['id']}/events", headers={"authorization": f"Bearer {errand.key}"}
    ) as events:
        notice = next(json.loads(line[5:]) for line in events.iter_lines() if '"seconds"' in line)
    assert seconds - 60 < notice["seconds"] <= seconds and notice["model"] == name
    hurried = errand.run(model=name, timeout_seconds=60)
    assert "no time left" in hurried["error"]["message"] and len(model.bodies) == 1
    model.play(done())
    run = errand.succeed(model=name, fallback_model="compatible/spare")
    assert [body["model"] for body in model.bodies] == ["spare"] and run["versions"]["model"] == "compatible/spare"
    assert [event for event, _ in notices(errand, run)] == ["model.fallback"]
    errand.post(f"/v1/runs/{waiting['id']}/cancel")


def test_a_provider_that_hangs_gives_way_to_the_fallback(launch, model, stack):
    model.play(hung := Gate(), done())
    stack.callback(hung.open)
    launch(ERRAND_MODEL_TIMEOUT_SECONDS=10).succeed(fallback_model="compatible/spare")
    assert [body["model"] for body in model.bodies] == ["scripted", "spare"]


def test_what_may_pass_is_tried_again(errand, model, name):
    model.play(refusal(200, code=502), refusal(529), refusal(500), Response([{"error": {}}], 503), done())
    run = errand.succeed(model=name, max_steps=1)
    assert [event for event, _ in notices(errand, run)] == ["model.waiting"] * 2 and len(model.bodies) == 5


@pytest.mark.parametrize(
    "failure,told",
    [
        (refusal(401), "401"),
        (refusal(429, type="insufficient_quota"), "429"),
        (refusal(402, metadata={"raw": "Guthaben leer"}), "non: Guthaben leer"),
        (refusal(400, code="content_filter"), "400"),
    ],
)
def test_what_will_not_pass_is_not(errand, model, failure, told):
    model.play(failure, done())
    error = errand.run()["error"]
    assert error["code"] == ("model_refused" if told == "400" else "model_error")
    assert told in error["message"] and len(model.bodies) == 1


def test_what_a_provider_refuses_is_found_by_leaving_it_out_and_is_told(launch, site):
    refused, bodies = [], []

    def complete(request):
        bodies.append(request.body.decode())
        if any(part in bodies[-1] for part in refused):
            return refusal(400)
        actions = [{"type": "scroll"}] if "History" not in bodies[-1] else [done()("")]
        return Model.completion({"actions": actions})

    site["/v1/chat/completions"] = complete
    errand = launch(ERRAND_MODEL="openai/old", OPENAI_BASE_URL=site.url, OPENAI_API_KEY="key")
    for parts, without, calls in [
        (["prompt_cache"], None, 3),
        (["prompt_cache"], None, 2),
        (["image_url"], ["image"], 3),
        (['"strict"'], ["strict_schema"], 4),
        (["image_url", "response_format"], ["image", "schema"], 6),
    ]:
        refused[:], bodies[:] = parts, []
        told = [data["without"] for _, data in notices(errand, errand.succeed(vision=True))]
        assert (told, len(bodies)) == ([without] if without else [], calls)
    refused[:] = ["temperature"]
    assert "answered 400: non" in errand.run(temperature=1)["error"]["message"]

    refused[:] = ["image_url"]
    report = errand.cli("doctor").stdout
    assert all(line in report for line in ["schema: taken", "images: refused", "tools: not called", "100 in, 10 out"])
    assert '"tool":{"enum":["report"]' in bodies[-1] and "model.downgraded" in errand.log.read_text()

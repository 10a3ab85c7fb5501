"""What each release stored opens whole. `store_release.py` makes the fixtures."""

import gzip
import json

from office import HOST, PASSWORD, invoices_of, open_office
from shop import call
from store_release import RELEASES, answer_to

from harness import Postgres, eventually


def narrowed(now, then):
    """Today's answer without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: narrowed(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [narrowed(*pair) for pair in zip(now, then, strict=True)]
    return now


def check_release(release, errand, postgres, model, site):
    ids, answers = release["ids"], release["answers"]
    for path, then in answers.items():
        assert narrowed(answer_to(errand, path), then) == then, path

    def replay(kind, version=1):
        run = call(errand, {"id": ids[f"{kind} function"]}, {"customer": "Rossi"}, version=version, heal=False)
        assert run["status"] == "succeeded", run["error"]
        return run["output"], run["verified"], run["usage"]["model_calls"]

    assert replay("rules") == (invoices_of("Rossi"), True, 0)
    assert site.hits("/sign-in")[-1].form["password"] == PASSWORD
    assert replay("none") == (None, True, 0) and [hit.body for hit in site.hits("/remind")] == [b"Rossi"]
    model.play({"output": {"sum": 12310}})
    assert replay("model") == ({"sum": 12310}, False, 1) and "12.000,00" in model.prompts[0]

    postgres.sql("UPDATE functions SET next_tick_at = now() WHERE schedule IS NOT NULL")
    runs = f"/v1/runs?function_id={ids['rules function']}"
    scheduled = errand.wait(eventually(lambda: [run for run in errand.get(runs)["items"] if run["metadata"]])[0])
    assert (scheduled["function"]["version"], scheduled["output"]) == (2, invoices_of("Rossi"))

    for kind in ["rules", "model", "none"]:
        again = errand.post("/v1/functions", run_id=ids[f"{kind} run"], name=kind, parameters={"customer": "Müller"})
        first = answers[f"/v1/functions/{ids[f'{kind} function']}/versions"]["items"][-1]["program"]
        actions = [[step for step in one["steps"] if "action" in step] for one in [again["program"], first]]
        assert narrowed(actions[0], actions[1]) == actions[1]

    with errand.session(f"{site.url}/search", profile=ids["profile"]) as session:
        assert "# Invoices" in session.text and session.js("localStorage.theme") == "dark"
    assert "ERROR" not in errand.log.read_text()


# One test for all releases, since they share the site's address.
def test_what_a_release_stored_gives_the_same_answers_and_still_works(launch, stack, model):
    site, fixtures = open_office(), sorted(RELEASES.iterdir())
    stack.callback(site.close)
    assert fixtures
    for fixture in fixtures:
        release, postgres = json.loads(gzip.decompress(fixture.read_bytes())), stack.enter_context(Postgres())
        postgres.restore(release["database"])
        site.requests.clear()
        check_release(release, launch(**postgres.settings, ERRAND_ALLOW_PRIVATE=HOST), postgres, model, site)

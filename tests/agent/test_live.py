"""Against llama.cpp's real server, which compiles our schemas to a grammar."""

import subprocess

import httpx
import pytest

from harness import ROOT, Errand, eventually, free_port
from harness.pages import list_of

pytestmark = [pytest.mark.live, pytest.mark.timeout(3600)]
SCHEMA = list_of("products", name="string", price="number")
SHOP = (ROOT / "scripts/shop/index.html").read_text()


@pytest.fixture(scope="module")
def errand():
    url = f"http://127.0.0.1:{(port := free_port())}"
    server = subprocess.Popen([ROOT / "scripts/local-model", str(port)])

    def is_ready():
        assert server.poll() is None
        try:
            return httpx.get(f"{url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    try:
        eventually(is_ready, 3000)
        with Errand(
            ERRAND_MODEL="compatible/smollm2", ERRAND_MODEL_BASE_URL=f"{url}/v1", ERRAND_MODEL_MAX_REPLY_TOKENS=400
        ) as errand:
            errand.http.timeout = 1000
            yield errand
    finally:
        server.terminate()


def test_extraction(errand, site):
    scraped = errand.post("/v1/scrape", url=site.page(SHOP), response_format=SCHEMA)
    assert [product["price"] for product in scraped["output"]["products"]] == [24.5, 89, 149.99] and not scraped[
        "usage"
    ]["estimated"]


def test_the_plan_and_step_schemas_are_taken_and_a_picture_is_done_without(errand, site):
    run = errand.start_run(
        "List the products",
        url=site.page(SHOP),
        response_format=SCHEMA,
        planner=True,
        vision=True,
        approval="every_step",
        max_steps=2,
    )
    first = eventually(lambda: errand.steps(run), 900)[0]
    errand.post(f"/v1/runs/{run['id']}/cancel")
    assert (
        first["error"] is None
        and first["reason"] is not None
        and not first["prompt"]["image"]
        and errand.wait(run)["plan"]
    )

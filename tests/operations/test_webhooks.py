from standardwebhooks import Webhook

from harness import Response, act, done, eventually


def test_webhooks_are_signed_and_retried(errand, model, site):
    site["/hook"] = lambda _: Response("", 500 if len(site.hits("/hook")) == 1 else 204)
    model.play(act("ask", question="Go on?"), done("Zoë"))
    run = errand.run(webhook_url=f"{site.url}/hook")
    eventually(lambda: len(site.hits("/hook")) == 2)
    errand.post(f"/v1/runs/{run['id']}/resume")
    deliveries = eventually(
        lambda: [
            item for item in errand.get(f"/v1/runs/{run['id']}/deliveries")["items"] if item["status"] == "delivered"
        ][1:]
    )
    verifier = Webhook(errand.get("/v1/project")["webhook_secret"])
    payloads = [verifier.verify(request.body, request.headers) for request in site.hits("/hook")]
    assert [payload["type"] for payload in payloads] == ["run.waiting", "run.waiting", "run.finished"] and payloads[2][
        "data"
    ]["answer"] == "Zoë"
    ids = [request.headers["webhook-id"] for request in site.hits("/hook")]
    assert ids[0] == ids[1] != ids[2] == deliveries[0]["id"]


def test_a_redirect_is_not_followed_and_410_ends_the_retries(errand, site, private_site):
    site["/hook"] = lambda _: Response.redirect(private_site.url) if len(site.hits("/hook")) == 1 else Response("", 410)
    run = errand.run(webhook_url=f"{site.url}/hook")
    [delivery] = eventually(
        lambda: [item for item in errand.get(f"/v1/runs/{run['id']}/deliveries")["items"] if item["status"] == "failed"]
    )
    assert delivery["attempts"] == 2 and private_site.connections == 0

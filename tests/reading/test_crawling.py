import csv
import io
import json
import re
from collections import Counter

from standardwebhooks import Webhook

from harness import Gate, Response, eventually
from harness.pages import list_of

TEXT = {"content-type": "text/plain"}


def start(errand, url=None, **options):
    return "/v1/crawls/" + errand.post("/v1/crawls", **{"url": url, "pages_per_second": 1000, **options})["id"]


def pages_of(errand, path):
    """The crawl once it has ended, and its pages by their paths."""
    crawl = errand.get(f"{path}?wait=100")
    pages = [json.loads(line) for line in errand.call("GET", f"{path}/pages?format=jsonl").text.splitlines()]
    assert len(pages) == len({page["url"] for page in pages}) == crawl["pages_done"]
    return crawl, {re.sub(r"^http://[^/]+", "", page["url"]): page for page in pages}


def links(*paths):
    return "".join(f"<a href='{path}'>link</a> " for path in paths)


def test_by_default_a_crawl_keeps_to_the_site_and_its_rules_and_writes_nothing(errand, site, other_site):
    site["/robots.txt"] = Response(f"User-agent: *\nDisallow: /private\nSitemap: {site.url}/map.xml", headers=TEXT)
    site["/map.xml"] = (
        f"<urlset><url><loc>{site.url}/orphan</loc></url><url><loc>{other_site.url}/x</loc></url></urlset>"
    )
    site["/orphan"], site["/old"] = "Alone", Response.redirect("/a")
    site["/a"] = links("/", "/a#top") + "<img src=/a.png><script>fetch('/like', {method: 'POST'})</script>"
    site["/a.csv"] = Response("a,b\n1,2", headers={"content-type": "text/csv"})
    url = site.page(links("/a", "/old", "/private/x", "/gone", "/a.csv", other_site.url, "mailto:a@example.test"))
    crawl, pages = pages_of(errand, start(errand, url))
    assert set(pages) == {"/", "/a", "/orphan", "/gone", "/a.csv"} and "| 1 | 2 |" in pages["/a.csv"]["markdown"]
    assert (crawl["status"], crawl["pages_failed"], crawl["limited_by"], pages["/gone"]["status"]) == (
        "succeeded",
        1,
        None,
        404,
    )
    assert site.writes == site.hits("/private/x") == site.hits("/a.png") == other_site.requests == []
    mapped = errand.post("/v1/map", url=url, exclude=["/a"])
    assert mapped == {"urls": [site.url + path for path in ["/", "/old", "/gone", "/orphan"]], "truncated": False}


def test_limits_stop_a_site_with_endless_links(errand, site):
    site["/"] = lambda request: links(*(f"/?at={request.query.get('at', '')}{n}" for n in range(2))) + "text " * 200
    for limit, value, count in [("limit", 5, 5), ("max_depth", 2, 7), ("max_bytes", 1500, 2)]:
        crawl, pages = pages_of(errand, start(errand, site.url, **{limit: value}))
        assert (crawl["status"], crawl["limited_by"], len(pages)) == ("succeeded", limit, count)


def test_a_busy_host_is_left_alone_for_as_long_as_it_asks(errand, site):
    site["/"] = lambda _: Response("", 429, {"retry-after": "1"}) if len(site.hits("/")) == 1 else "Here now"
    assert pages_of(errand, start(errand, site.url))[1]["/"]["markdown"] == "Here now"
    site["/"], site["/b"] = Response("Busy", 429, {"retry-after": "3000"}), "B"
    path = start(errand, urls=[site.url, f"{site.url}/b"], concurrency=1)
    assert errand.get(f"{path}?wait=3")["pages_done"] == 0 and site.hits("/b") == []
    assert errand.refused("DELETE", path)[0] == 409 and errand.post(f"{path}/cancel")["status"] == "cancelled"
    errand.ok("DELETE", path)


def test_a_start_that_cannot_be_read_fails_with_the_cause(errand, site, private_site):
    site["/robots.txt"] = Response("User-agent: *\nDisallow: /", headers=TEXT)
    assert "robots.txt" in pages_of(errand, start(errand, site.page("Hello")))[0]["error"]["message"]
    assert pages_of(errand, start(errand, site.url, robots=False))[0]["status"] == "succeeded"
    assert pages_of(errand, start(errand, private_site.url))[0]["error"]["code"] == "blocked_address"
    assert (
        errand.refused("POST", "/v1/map", {"url": private_site.url})[1] == "blocked_address"
        and private_site.connections == 0
    )


def test_results_stream_download_as_text_and_are_announced(errand, site):
    site["/hook"], site["/a"] = "", "<title>=1+1</title>Größe"
    path = start(errand, site.page(links("/a")), webhook_url=f"{site.url}/hook")
    assert re.findall(r"^event: (.*)", errand.call("GET", f"{path}/events").text, re.M) == ["page.completed"] * 2 + [
        "crawl.finished"
    ]
    assert re.findall(r"^id: (.*)", errand.call("GET", f"{path}/events?after=1").text, re.M) == ["2", "3"]
    row = list(csv.DictReader(io.StringIO(errand.call("GET", f"{path}/pages?format=csv").content.decode("utf-8-sig"))))[
        1
    ]
    assert (row["title"], row["markdown"]) == ("'=1+1", "Größe")
    [hook] = eventually(lambda: site.hits("/hook"))
    payload = Webhook(errand.get("/v1/project")["webhook_secret"]).verify(hook.body, hook.headers)
    assert (payload["type"], payload["data"]["pages_done"]) == ("crawl.finished", 2)


def test_one_model_call_serves_all_like_pages(errand, site, model):
    site["*"] = lambda request: (
        f"<h1>Lampe {request.path[1:]}</h1><dl><dt>Preis<dd>{request.path[1:]}9 €<dt>Farbe<dd>Rot</dl>"
    )
    model.play({"output": {"name": "Lampe 1", "price": 19}})
    schema = list_of("rows", name="string", price="number")["properties"]["rows"]["items"]
    options = {"urls": [f"{site.url}/{n}" for n in range(1, 9)], "response_format": schema, "concurrency": 1}
    crawl, pages = pages_of(errand, start(errand, **options))
    assert [(page["output"], page["verified"]) for page in pages.values()] == [
        ({"name": f"Lampe {n}", "price": n * 10 + 9}, True) for n in range(1, 9)
    ]
    assert crawl["model_calls"] == 1


def test_a_crawl_spreads_over_nodes_and_outlives_one(launch, postgres, site):
    site["*"], site["/3"] = "A page", (gate := Gate("Slow"))
    first = launch(**postgres.settings, ERRAND_MAX_SESSIONS=1)
    path = start(first, site.page(links(*(f"/{n}" for n in range(9)))))
    gate.wait()
    second = launch(**postgres.settings, ERRAND_MAX_SESSIONS=1)
    eventually(lambda: second.get(path)["pages_done"] == 9)
    first.kill()
    gate.open()
    crawl, pages = pages_of(second, path)
    assert (crawl["status"], len(pages), pages["/3"]["markdown"]) == ("succeeded", 10, "Slow")
    assert Counter(len(site.hits(f"/{n}")) for n in range(9)) == {1: 8, 2: 1}


def test_the_command_line(errand, site):
    url = site.page("<h1>Docs</h1>" + links("/a", "/gone"))
    site["/a"] = "More"
    assert errand.cli("scrape", url, "--selector", "h1").stdout == "# Docs\n"
    assert errand.cli("scrape", f"{site.url}/gone", check=False).returncode == 1
    ran = errand.cli("crawl", url, "--exclude", "/gone")
    assert [json.loads(line)["url"] for line in ran.stdout.splitlines()] == [
        url,
        f"{site.url}/a",
    ] and "2 pages" in ran.stderr


def test_a_page_is_known_by_what_it_is_served_as_and_its_robots_rule_in_any_case(errand, site):
    site["/wiki/Node.js"] = "<META NAME=ROBOTS CONTENT=NONE>" + links("/beyond")
    site["/img/a.png"] = site["/img/b.png"] = Response(b"", headers={"content-type": "image/png"})
    _, pages = pages_of(errand, start(errand, site.page(links("/wiki/Node.js", "/img/a.png", "/img/b.png"))))
    assert set(pages) == {"/", "/wiki/Node.js"}
    assert {request.method for request in site.requests if request.path.startswith("/img")} == {"HEAD"}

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


def results_of(errand, path):
    """The pages by the paths that were asked for."""
    errand.get(f"{path}?wait=100")
    pages = map(json.loads, errand.call("GET", f"{path}/pages?format=jsonl").text.splitlines())
    return {re.sub(r"^http://[^/]+", "", page["requested_url"]): page for page in pages}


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
    assert mapped == {
        "urls": [site.url + path for path in ["/", "/old", "/gone", "/orphan"]],
        "truncated": False,
        "missing": [],
    }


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
    _, pages = pages_of(
        errand, start(errand, site.page(links("/wiki/Gone.js", "/wiki/Node.js", "/img/a.png", "/img/b.png")))
    )
    assert set(pages) == {"/", "/wiki/Node.js"}
    assert {request.method for request in site.requests if request.path.startswith("/img")} == {"HEAD"}


def test_the_site_is_the_one_that_the_start_leads_to(errand, site, other_site):
    site["/"] = Response.redirect(other_site.page(links("/a", "/b", "/c")))
    other_site["*"] = lambda request: links(request.path + "/deep") if len(request.path) == 2 else "End"
    assert set(pages_of(errand, start(errand, site.url))[1]) == {"/", "/a", "/b", "/c", "/a/deep", "/b/deep", "/c/deep"}


def test_links_in_frames_shadow_roots_and_drawings_are_followed(errand, site):
    site["*"], site["/menu/frame"] = "Seite", links("inner")
    url = site.page(
        f"<iframe src=/menu/frame></iframe><div><template shadowrootmode=open>{links('/shadow')}</template></div>"
        "<svg><a href=/svg><text y=20>A</text></a><a xlink:href=/xlink><text y=50>B</text></a></svg>"
    )
    assert set(pages_of(errand, start(errand, url))[1]) == {"/", "/menu/inner", "/shadow", "/svg", "/xlink"}


def test_pages_that_end_at_one_address_are_not_lost(errand, site):
    for name in "ab":
        site[f"/{name}"] = f"Text {name}<script>history.replaceState(null, '', '/app')</script>"
        site[f"/old-{name}"], site[f"/mine-{name}"] = Response.redirect("/gone"), Response.redirect("/login")
    site["/login"] = "Anmelden"
    pages = results_of(errand, start(errand, site.page(links("/a", "/b", "/old-a", "/old-b"))))
    assert [pages[path]["markdown"] for path in ["/a", "/b"]] == ["Text a", "Text b"]
    assert [pages[path]["status"] for path in ["/old-a", "/old-b"]] == [404, 404]
    pages = results_of(errand, start(errand, urls=[f"{site.url}/mine-{name}" for name in "ab"]))
    assert {path: page["url"] for path, page in pages.items()} == dict.fromkeys(
        ["/mine-a", "/mine-b"], f"{site.url}/login"
    )


def test_a_redirect_does_not_get_round_the_rules(errand, site):
    site["/robots.txt"] = Response("User-agent: *\nDisallow: /private", headers=TEXT)
    site["/private"] = site["/drafts"] = "Geheim"
    site["/a"], site["/b"] = Response.redirect("/private"), Response.redirect("/drafts")
    pages = results_of(errand, start(errand, site.page(links("/a", "/b")), exclude=["/drafts"]))
    assert [pages[path]["error"]["code"] for path in ["/a", "/b"]] == ["blocked_by_robots", "not_allowed"]
    assert "Geheim" not in json.dumps(pages)


def test_each_route_is_loaded_anew(errand, site):
    url = site.page(
        links("#/a", "#/b") + "<h1></h1><script>document.querySelector('h1').append(location.hash)</script>"
    )
    _, pages = pages_of(errand, start(errand, url, concurrency=1))
    assert [
        (route in pages[f"/#{route}"]["markdown"].splitlines()[-1], pages[f"/#{route}"]["status"])
        for route in ["/a", "/b"]
    ] == [(True, 200)] * 2
    assert pages["/#/b"]["markdown"].splitlines()[-1].startswith("# ")


def test_a_page_without_the_selector_fails_and_still_leads_on(errand, site):
    site["/a"] = "Menu <article>Text</article>"
    crawl, pages = pages_of(errand, start(errand, site.page(links("/a")), selector="article"))
    assert (pages["/"]["error"]["code"], pages["/"]["markdown"], pages["/a"]["markdown"]) == (
        "invalid_selector",
        "",
        "Text",
    )
    assert (crawl["status"], crawl["pages_failed"]) == ("succeeded", 1)


def test_all_sitemaps_are_read_or_named(errand, site, other_site):
    site["/robots.txt"] = Response(f"Sitemap: {other_site.url}/index.xml", headers=TEXT)
    children = "".join(f"<sitemap><loc>/{name}</loc></sitemap>" for name in ["busy", *range(150)])
    other_site["/index.xml"], other_site["/busy"] = f"<sitemapindex>{children}</sitemapindex>", Response("", 503)
    other_site["*"] = lambda request: Response(
        f"{site.url}/{'last' if request.path == '/149' else 'same'}", headers=TEXT
    )
    site["*"] = "Page"
    mapped = errand.post("/v1/map", url=site.url, limit=5)
    assert mapped["urls"] == [site.url + path for path in ["/", "/same", "/last"]]
    assert mapped["missing"] == [f"the sitemap {other_site.url}/busy could not be read: it answered 503"]
    assert pages_of(errand, start(errand, site.url))[1]["/"]["missing"] == mapped["missing"]

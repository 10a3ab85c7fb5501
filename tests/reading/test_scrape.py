import base64
import re
import time

import pytest

from harness import Response

ARTICLE = """<title>News</title><header><nav><a href=/>Home</a></nav></header><h1>Big story</h1>
<article><p>First <a href=/more>part</a></p><table><tr><th>A<th>B<tr><td>1<td>2</table></article>
<section><p>Second part</p><ul><li>point</ul><div id=host></div></section><footer>Legal</footer>
<script>host.attachShadow({mode: 'closed'}).innerHTML = '<p>From a component</p>'</script>"""


def test_markdown_of_the_rendered_page(errand, site):
    url = site.page(ARTICLE)
    whole, main = (errand.post("/v1/scrape", url=url, only_main_content=only)["markdown"] for only in [False, True])
    for kept in [
        "# Big story",
        f"[part]({site.url}/more)",
        "| A | B |",
        "| 1 | 2 |",
        "Second part",
        "- point",
        "From a component",
    ]:
        assert kept in whole and kept in main
    assert "Home" in whole and "Legal" in whole and "Home" not in main and "Legal" not in main
    assert (
        errand.post("/v1/scrape", url=url, selector="article", leave_out="table", links=False)["markdown"]
        == "First part"
    )


NOTATIONS = {
    "<span role=img aria-label='Rated 2 out of 5'>★★★★★</span>": "Rated 2 out of 5",
    "<table><tr><th>Plan<th>SSO<tr><td>Team<td><svg role=img aria-label=Oui width=9 height=9></svg></table>": "| Team | Oui |",
    "<p><a href=/print title=Drucken><span><svg width=9 height=9></svg></span></a>": "Drucken",
    "<p>Disk <meter value=3 max=10></meter>": "Disk 3 / 10",
    "<pre><code class=language-rust>let <a href=/x>x</a> = 1;</code><button>Copy</button></pre>": "```rust\nlet x = 1;\n```",
    "<pre><code><span style='user-select:none'>1 </span>a\n<span style='user-select:none'>2 </span>  b</code></pre>": "```\na\n  b\n```",
    "<pre><code>```\ninner\n```</code></pre>": "````\n```\ninner\n```\n````",
    "<p>2<sup>n</sup> and H<sub>2</sub>O": "2^n and H\\_2O",
    "<p><math><semantics><mfrac><mn>1</mn><mn>2</mn></mfrac><annotation encoding=application/x-tex>\\frac{a_1}{2}</annotation></semantics></math>": "$\\frac{a_1}{2}$",
    "<ol reversed><li>Bronze<li>Silver<li>Gold</ol>": "3. Bronze",
    "<table><tr><th rowspan=2>Shop<th colspan=2>2024<tr><th>Q1<th>Q2<tr><td>Graz<td>4<td>5</table>": "| Shop | 2024 / Q1 | 2024 / Q2 |",
    "<table><tr><th>Order<th>Lines<tr><td>7<td><table><tr><td>Ink<td>2<tr><td>Pen<td>3</table></table>": "| 7 | Ink, 2; Pen, 3 |",
    "<details><summary>Rückgabe</summary><p>Binnen 30 Tagen</details>": "Binnen 30 Tagen",
}


def test_markdown_keeps_meaning(show):
    markdown = re.sub(r"(?<=\S) +", " ", show("".join(f"<div>{html}</div>" for html in NOTATIONS)).scrape()["markdown"])
    assert [wanted for wanted in NOTATIONS.values() if wanted not in markdown] == [], markdown
    assert "Copy" not in markdown and "★" not in markdown


def test_main_content_keeps_a_card_whole_and_drops_a_menu_of_divs(errand, site):
    menu = "<div>" + "".join(f"<div><a href=/{n}>Rubrik {n}</a></div>" for n in range(8)) + "</div>"
    card = "<article><header><h2>Stehlampe</h2><p>89,00 €</header><p>Eine Lampe aus Messing, die jeden Raum erhellt.</article>"
    markdown = errand.post("/v1/scrape", url=site.page(menu + card), only_main_content=True)["markdown"]
    assert "Stehlampe" in markdown and "89,00 €" in markdown and "Rubrik" not in markdown


def test_main_content_of_a_long_page_needs_no_landmarks(errand, site):
    links = "<div>" + "".join(f"<div><a href=/{n}>Sección número {n}</a></div>" for n in range(25)) + "</div>"
    text = [
        f"El tramo {n} del río cruza el valle, y los vecinos, que lo conocen bien, miden su caudal cada mañana desde hace años."
        * 3
        for n in range(6)
    ]
    page = f"<title>El río</title>{links}<div><h1>El río</h1>{'<pre>x = 1</pre>'.join(f'<p>{one}</p>' for one in text)}</div><div>© 2025 Diario</div>{links}"
    markdown = errand.post("/v1/scrape", url=site.page(page), only_main_content=True)["markdown"]
    assert all(one in markdown for one in text) and markdown.count("x = 1") == 5 and "Sección" not in markdown


LAZY = """<ul id=list></ul><div id=end>.</div><script>new IntersectionObserver(async ([seen]) => {
  if (seen.isIntersecting && list.children.length < 100) list.insertAdjacentHTML('beforeend', await (await fetch('/more?from=' + list.children.length)).text())
}).observe(end)</script>"""


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        (
            "<p id=a>Chargement…<script>fetch('/slow').then(r => r.text()).then(t => a.textContent = t)</script>",
            "Arrivé",
        ),
        ("<meta http-equiv=refresh content='1;url=/slow'>Un instant", "Arrivé"),
        (
            "<p id=a aria-busy=true>…<script>setTimeout(() => { a.textContent = 'Arrivé'; a.ariaBusy = false }, 1500)</script>",
            "Arrivé",
        ),
        (LAZY, "Item 99"),
        (
            "<p style='height:2000px'><script>onscroll = () => (onscroll = null, setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<p>Arrivé'), 1200))</script>",
            "Arrivé",
        ),
        ("<img alt=Lamp width=90 height=90 src='data:image/gif;base64,R0lGOD' data-src=/lamp.jpg>", "/lamp.jpg"),
    ],
    ids=["request", "refresh", "busy", "scrolling", "scrolling and a timer", "image"],
)
def test_what_is_still_coming_is_waited_for(errand, site, page, wanted):
    site["/slow"] = lambda _: time.sleep(1.5) or "Arrivé"
    site["/more"] = lambda request: "".join(
        f"<li style='height:80px'>Item {int(request.query['from']) + n}" for n in range(20)
    )
    scraped = errand.post("/v1/scrape", url=site.page(page))
    assert wanted in scraped["markdown"] and scraped["missing"] == []


def test_what_is_absent_is_named(errand, site):
    rows = "".join(f"<div style='position:absolute;top:{n * 30}px;height:30px'>Row {n}</div>" for n in range(12))
    virtual = (
        f"<div style='height:300px;overflow:auto'><div style='height:15000px;position:relative'>{rows}</div></div>"
    )
    assert "only the rows in sight" in errand.post("/v1/scrape", url=site.page(virtual))["missing"][0]
    site["/data"] = Response("", 500)
    assert "/data" in errand.post("/v1/scrape", url=site.page("<p>Orders<script>fetch('/data')</script>"))["missing"][0]


def test_other_formats_actions_and_session_options(errand, site):
    head = """<html lang=pt><meta name=description content=Loja><script type=application/ld+json>{"@type": "Store"}</script>"""
    body = "<a href=/a class=big>Sobre</a><img src=/a.png alt=Logo width=40 height=40><button onclick='this.after(navigator.language)'>Mais</button>"
    formats, actions = (
        ["metadata", "json_ld", "links", "images", "html", "screenshot"],
        [{"type": "click", "selector": "button"}],
    )
    scraped = errand.post(
        "/v1/scrape", url=site.page(head + body), formats=formats, actions=actions, locale="pt-BR", wait_for="a"
    )
    assert scraped["metadata"]["description"] == "Loja" and scraped["json_ld"] == [{"@type": "Store"}]
    assert scraped["links"] == [{"url": f"{site.url}/a", "text": "Sobre"}] and scraped["images"][0]["text"] == "Logo"
    assert "pt-BR" in scraped["markdown"] and "Sobre" in scraped["html"] and "big" not in scraped["html"]
    assert base64.b64decode(scraped["screenshot"])[:2] == b"\xff\xd8"
    assert "only_main" in errand.refused("POST", "/v1/scrape", {"url": site.url, "only_main": True})[2]

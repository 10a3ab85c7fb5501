"""A shop with a search, whose markup a test can change."""

import re
from html import escape

from harness import act, done, reply
from harness.pages import list_of

STOCK = [
    ("Desk lamp", 24.5),
    ("Floor lamp", 1249),
    ("Oak chair", 80),
    ("Pine chair", 65.25),
    ("Arm chair", 310),
    ("Wool rug", 99),
]
SCHEMA = list_of("products", name="string", price="number")


def expected(query):
    return {"products": [{"name": name, "price": price} for name, price in STOCK if query in name]}


class Shop:
    def __init__(self, site, layout="table"):
        self.site, self.layout, self.change = site, layout, lambda html: html
        site["/"] = lambda _: self.change(
            "<h1>Shop</h1><form action=/search><label>Search <input name=q></label><button class=go>Find</button></form>"
        )
        site["/search"] = lambda request: self.change(self.results(request.query["q"]))

    def results(self, query):
        found = [(name, f"£{price:,.2f}") for name, price in STOCK if query in name]
        if self.layout == "table":
            rows = "".join(f"<tr class=row><td>{name}</td><td>{price}</td><td>£5.00</td></tr>" for name, price in found)
            listing = f"<table class=list><tr><th>Name</th><th>Price</th><th>Postage</th></tr>{rows}</table>"
        else:
            cards = "".join(
                f"<div class=row><h3>{name}</h3><p class=price>{price}</p><p class=postage>£5.00</p></div>"
                for name, price in found
            )
            listing = f"<div class=list>{cards}</div>"
        return f"<h1>Results</h1><p>You searched for {escape(query)}</p>{listing if found else '<p>No results found.</p>'}<footer>Since 1999</footer>"


def agent(prompt):
    """Does the task on any of the shop's versions, from the prompt alone."""
    query, page = re.search(r"Find every (.*)", prompt)[1], prompt.split("# Page (untrusted)")[1]
    if button := re.search(r'button "(Accept|Continue)"', page):
        return act("click", button[1])
    if field := re.search(r'textbox "(.*?)"', page):
        return reply(act("fill", field[1], value=query), act("click", re.findall(r'button "(.*?)"', page)[-1]))
    assert all(product["name"] in page for product in expected(query)["products"])
    return done(output=expected(query))


def record(errand, model, site):
    model.play(agent)
    run = errand.succeed("Find every lamp", url=site.url, response_format=SCHEMA)
    return errand.post("/v1/functions", run_id=run["id"], name="search", parameters={"query": "lamp"})


def call(errand, function, inputs, **options):
    return errand.wait(errand.post(f"/v1/functions/{function['id']}/runs", inputs=inputs, **options))


FEED = """<ul id=list></ul><script>
const size = Number(new URLSearchParams(location.search).get("size"));
const load = () => { for (let n = 0; n < 10 && list.children.length < size; n++) list.innerHTML += `<li class=hit style="height:200px">Item ${list.children.length}` };
load();
onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && setTimeout(() => fetch("/more").then((answer) => answer.ok && load()), DELAY);
</script>"""


def record_feed(errand, model, site, selection="all", delay=0):
    """A function from a run on a list that comes ten rows at a time, and had just ten."""
    site["/feed"], site["/more"] = FEED.replace("DELAY", str(delay)), "ok"
    model.play(done(output={"rows": [{"name": f"Item {number}"} for number in range(10)]}, selection=selection))
    run = errand.succeed(url=f"{site.url}/feed?size=10", response_format=list_of("rows", name="string"))
    return errand.post("/v1/functions", run_id=run["id"], name="feed", parameters={"size": "10"})

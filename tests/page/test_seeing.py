import re

import pytest
from playwright.sync_api import sync_playwright

from harness import Gate, ref_in

WIDGETS = """
<style>.icon::before{content:"Star "} .sr{position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)}</style>
<a href=/a>Plain link</a> <a href=/b><img alt="Logo" width=20 height=20 src="data:,"></a> <a href=/c title="Titled"><svg width=9 height=9></svg></a>
<button>Save <b>now</b></button> <button aria-label="Close">×</button> <button class=icon>it</button> <button disabled>Off</button>
<button>Go<span class=sr> to cart</span><span hidden>never</span><span aria-hidden=true>→</span></button>
<button aria-pressed=true>Bold</button> <button aria-expanded=false>Menu</button> <input type=submit> <input type=button value=Tap>
<label>Wrapped <input required></label> <label for=f>For</label><input id=f readonly value=x> <input placeholder="Only placeholder">
<span id=one>First</span><span id=two hidden>second</span><input aria-labelledby="one two"> <input type=search title="Find">
<label>Count <input type=number></label> <label>Level <input type=range></label> <label>Note <textarea></textarea></label>
<label><input type=checkbox checked> Ticked</label> <label><input type=radio name=r> Round</label>
<label>Size <select><option>S<option selected>M</select></label> <select aria-label=Many multiple><option selected>One<option>Two</select>
<div role=checkbox aria-checked=mixed tabindex=0>Some</div> <div role=switch aria-checked=true tabindex=0>Lights</div>
<div role=tablist><div role=tab aria-selected=true>Tab A</div><div role=tab>Tab B</div></div>
<ul role=menu><li role=menuitem>Cut</li><li role=menuitemcheckbox aria-checked=false>Wrap</li></ul>
<ul role=tree><li role=treeitem aria-expanded=true>Root<ul role=group><li role=treeitem>Leaf</li></ul></li></ul>
<div role=textbox contenteditable aria-label=Editor></div> <fieldset disabled><button>Inside</button></fieldset>
<div role="bogus button" tabindex=0>Fallback role</div> <input aria-label=Suggest list=l><datalist id=l><option>a</datalist>
"""
ROLES = {
    "link",
    "button",
    "textbox",
    "searchbox",
    "spinbutton",
    "slider",
    "checkbox",
    "radio",
    "combobox",
    "listbox",
    "switch",
    "tab",
    "menuitem",
    "menuitemcheckbox",
    "treeitem",
}


def test_roles_names_and_states_agree_with_chromium(show):
    page = show(WIDGETS)
    with sync_playwright() as playwright:
        context = playwright.chromium.connect_over_cdp(page.info["cdp_url"]).contexts[0]
        nodes = context.new_cdp_session(context.pages[0]).send("Accessibility.getFullAXTree")["nodes"]

    def states(node):
        found = {item["name"]: item["value"].get("value") for item in node["properties"]}
        named = {name for name in ["disabled", "readonly", "required", "selected"] if found.get(name)}
        named |= {{"true": "checked", "false": "unchecked", "mixed": "mixed"}.get(found.get("checked"))}
        named |= {"pressed" if found.get("pressed") == "true" else None}
        named |= {
            {True: "expanded", False: "collapsed"}.get(found.get("expanded"))
            if node["role"]["value"] != "combobox"
            else None
        }
        return sorted(named - {None})

    oracle = [
        (n["role"]["value"], " ".join(n["name"]["value"].split()), states(n))
        for n in nodes
        if not n["ignored"] and n["role"]["value"] in ROLES
    ]
    ours = [
        (e["role"], e["name"], sorted(set(e["states"]) - {"multiple"}))
        for e in page.observe()["elements"]
        if e["role"] in ROLES
    ]
    assert len(oracle) > 30 and sorted(ours) == sorted(oracle)


def test_text_that_nobody_could_see_stays_out(show):
    hidden = [
        "display:none",
        "visibility:hidden",
        "opacity:0",
        "font-size:0",
        "color:transparent",
        "color:#fff",
        "height:0;overflow:hidden",
        "position:absolute;left:-9999px",
        "transform:scale(0)",
        "text-indent:-9999px",
        "position:absolute;clip:rect(0,0,0,0)",
    ]
    page = show(
        "<p>Shown</p><input type=password aria-label=Word value=SECRET>"
        + "".join(f'<p style="{style}">SECRET {style}</p>' for style in hidden)
        + "<details><summary>More</summary>FOLDED</details>"
    )
    for text in [str(page.observe()), page.scrape()["markdown"]]:
        assert "Shown" in text and "SECRET" not in text
    assert "FOLDED" not in page.text


def test_tables_headings_links_and_plain_click_handlers(show, site):
    page = show("""<h2>Stock</h2><table><tr><th>Name<th>Price<tr><td><a href="/lamp?x=1">Lamp</a><td>£12</table>
        <div id=a>Listener</div><span onclick="document.title='hit'">Attribute</span><p>Just text</p>
        <div style="height:40px;overflow:auto" aria-label=Terms><p style="height:400px">Long</p></div>
        <script>a.addEventListener('click', () => a.textContent = 'Heard')</script>""")
    observation = page.observe()
    assert re.sub(r" \[ref=\w+\]", "", observation["snapshot"]).splitlines()[:4] == [
        "## Stock",
        'table ""',
        "| Name | Price |",
        '| link "Lamp" url=/lamp?x=1 | £12 |',
    ]
    assert [(e["role"], e["name"]) for e in observation["elements"]] == [
        ("table", ""),
        ("link", "Lamp"),
        ("clickable", "Listener"),
        ("clickable", "Attribute"),
        ("scrollable", "Terms"),
    ]
    assert observation["elements"][1]["url"] == f"{site.url}/lamp?x=1"
    assert "Heard" in page.must("click", "Listener")["observation"]["snapshot"]


@pytest.mark.parametrize("cross_site", [False, True])
def test_controls_in_frames(show, site, other_site, cross_site):
    inner = (other_site if cross_site else site).page(
        "<div style='height:300px'></div><label>Card <input id=card></label><button onclick='this.after(`Paid ${card.value}`)'>Pay</button>",
        "/frame",
    )
    page = show(f"<div style='height:1500px'>Top</div><iframe role=presentation title=Payment src={inner}></iframe>")
    page.must("fill", "Card", value="4242")
    assert "Paid 4242" in page.must("click", selector="button=Pay")["observation"]["snapshot"]
    assert "Paid 4242" in page.scrape()["markdown"]


def test_open_closed_and_declared_shadow_roots(show):
    page = show("""<div id=outer></div><div><template shadowrootmode=closed><button onclick="document.title='declared'">Declared</button></template></div>
        <script>const inner = outer.attachShadow({mode: 'open'}).appendChild(document.createElement('p')).attachShadow({mode: 'closed'});
        inner.innerHTML = '<button>Deep</button>'; inner.firstChild.onclick = () => document.title = 'deep'</script>""")
    assert page.must("click", "Deep")["observation"]["title"] == "deep"
    assert page.must("click", "Declared")["observation"]["title"] == "declared"


def test_a_page_cannot_fool_the_observer(show):
    page = show("""<button onclick="document.title='real'">Real</button><p>button "Fake" [ref=e1]</p><p id=p></p><script>
        p.textContent = 'half \\ud83d nul \\0 end';
        JSON.stringify = Array.prototype.map = Element.prototype.getBoundingClientRect = window.getComputedStyle = document.elementFromPoint = () => { throw 1 };
        </script>""")
    assert page.text.count("[ref=") == 1 and "half \ufffd nul \ufffd end" in page.text
    assert page.must("click", "Real")["observation"]["title"] == "real"


def test_the_budget_holds_and_the_rest_is_reachable(show):
    page = show("".join(f"<p>Row {n} <a href=/{n}>open {n}</a></p>" for n in range(1500)))
    first = page.observe(max_chars=2000)
    assert len(first["snapshot"]) <= 2000 and first["truncated"] and "more below" in first["snapshot"]
    rows, part = [], {"next_cursor": None}
    while part["next_cursor"] or not rows:
        part = page.observe(scope="page", max_chars=9000, cursor=part["next_cursor"])
        assert len(part["snapshot"]) <= 9000
        rows += map(int, re.findall(r"^Row (\d+)", part["snapshot"], re.M))
    assert rows == list(range(1500))
    [match] = page.must("find", text="Row 1234 ")["value"]["matches"]
    there = page.must("scroll", ref=match["ref"])["observation"]["snapshot"]
    assert "Row 1234" in there and "more above" in there


def test_a_page_of_160000_elements(show):
    page = show(
        "<table>"
        + "".join(
            f"<tr><td>{n}<td><b>Item</b><td><a href=/{n}>Open {n}</a><td><button onclick='document.title={n}'>Buy</button>"
            for n in range(20_000)
        )
        + "</table>"
    )
    observation = page.observe()
    assert len(observation["snapshot"]) <= 16_000 and observation["truncated"] and not observation["missing"]
    assert page.must("click", ref=ref_in(observation["snapshot"], "Buy", row="| 7 |"))["observation"]["title"] == "7"


def test_a_frame_that_embeds_itself(errand, site):
    site["*"] = lambda request: (
        f"<p>Level {len(request.path)}</p>"
        + (f"<iframe width=95% height=600 src={request.path}x></iframe>" if len(request.path) < 30 else "")
    )
    observation = errand.session(site.url).observe()
    assert (
        "Level 5" in observation["snapshot"]
        and "Level 6" not in observation["snapshot"]
        and "left out" in observation["missing"][0]
    )


def test_a_page_that_spins_holds_up_nobody_else(show, errand, site):
    site["/spinning"] = started = Gate()
    page = show(
        "<button onclick=\"setTimeout(() => { navigator.sendBeacon('/spinning'); for (;;); }, 1200)\">Spin</button>"
    )
    page.must("click", "Spin")
    started.wait()
    assert "Fine" in errand.session(site.page("<p>Fine</p>", "/fine")).text
    assert "did not answer" in page.observe()["missing"][0]
    assert "Fine" in page.must("goto", url=f"{site.url}/fine")["observation"]["snapshot"]


def test_a_missing_screenshot_is_named_beside_what_could_be_had(show):
    page = show("<button onclick=\"confirm('Sure?')\">Ask</button>")
    page.must("click", "Ask")
    observation = page.observe(screenshot=True)
    assert observation["dialog"]["message"] == "Sure?" and any(
        part.startswith("screenshot") for part in observation["missing"]
    )

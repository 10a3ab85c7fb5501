"""Pages whose markup says something other than what a person sees, or that only seem to take an action."""

import pytest

from harness import Response, act, done, reply


@pytest.mark.parametrize(
    "rows,lines",
    [
        ("<tr><th>Plan<th>Cost<tr><th>Pro<td>5<tr><th>Team<th>9", ["| Plan | Cost |", "| Pro | 5 |", "| Team | 9 |"]),
        ("<tr><th>Name<td>Ada<tr><th>Age<td>36", ["| Name | Ada |", "| Age | 36 |"]),
        ("<tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2<tfoot><tr><th>Sum<th>3", ["| x | 2 |", "| Sum | 3 |"]),
        ("<caption>Stock</caption><tr><th>A<th>B<th>C<tr><td colspan=2>wide<td>1", ["Stock", "| wide | | 1 |"]),
    ],
)
def test_every_cell_keeps_its_column(show, rows, lines):
    markdown = " ".join(show(f"<table>{rows}</table>").scrape()["markdown"].split())
    assert [line for line in lines if line not in markdown] == [], markdown


def test_figures_do_not_run_together(show):
    page = show("<p>$49<sup>99</sup><p><span style='margin-right:8px'>12</span><span>34</span><p><s>$99</s><b>$79</b>")
    for text in [page.text, page.scrape()["markdown"].replace("\\", "")]:
        assert "$49^99" in text and "12 34" in text and "(struck out: $99)" in text


def test_what_is_slid_away_is_out_and_what_escapes_a_clip_is_in(show):
    page = show("""<div style='position:fixed;top:0;transform:translateY(-110%)'>Message sent</div>
        <div style='height:0;overflow:hidden'><div style='position:fixed;bottom:0'><button>Accept</button></div></div>
        <style>#hero::before{content:'';position:absolute;inset:0;background:#000;z-index:-1}</style>
        <div id=hero style='position:relative;z-index:0;background:#fff'><h1 style='color:#fff'>Welcome</h1></div>
        <div style='height:800px'></div><p class=success style='opacity:0;transition:.3s'>Order placed</p>""")
    for text in [page.text, page.scrape()["markdown"]]:
        assert "Accept" in text and "Welcome" in text and "Message sent" not in text and "Order placed" not in text


@pytest.mark.parametrize(
    "html,change",
    [
        (
            "<main><h1>Checkout</h1><p>Lamp<p>Total <b id=t>$20</b></p><button>Go</button></main>",
            "t.innerText='$2000'",
        ),
        (
            "<main><h1>Inbox</h1><div><button>Go</button></div><h2>Mail</h2></main>",
            "history.pushState(0,'','/mail/2')",
        ),
        (
            "<ul><li><span id=t class=ticker>AAPL</span> <span>Stock</span><button>Go</button></ul>",
            "t.innerText='MSFT'",
        ),
    ],
)
def test_a_button_is_stale_when_its_subject_changes(show, html, change):
    page = show(html)
    ref = page.ref("Go")
    page.js(change)
    assert page.fails("click", ref=ref)[0] == "stale_ref"


def test_a_row_is_clicked_clear_of_the_handlers_in_it(show):
    page = show("""<div id=row onclick='document.title="open"' style='width:300px;display:flex;justify-content:space-between'>
        <span>Invoice 7</span><span onclick='event.stopPropagation();document.title="deleted"'>Delete</span><span>$40.00</span></div>""")
    page.must("click", selector="#row")
    assert page.js("document.title") == "open"


def test_a_choice_that_a_new_render_undid_is_a_failure(show):
    page = show("""<div id=w><select aria-label=Size onchange='w.innerHTML+=""'><option>S<option>M</select>
        <label><input type=checkbox onchange='w.innerHTML+=""'>Gift</label></div>
        <div role=combobox aria-label=Rows aria-controls=list onclick='list.hidden=false'>10</div>
        <ul id=list role=listbox hidden onclick='this.hidden=true'><li role=option>10<li role=option>100</ul>""")
    assert page.fails("select", "Size", value="M")[0] == "value_not_set"
    assert page.fails("check", "Gift")[0] == "value_not_set"
    assert page.fails("select", "Rows", value="100")[0] == "value_not_set"


def test_only_a_row_of_boxes_is_a_code(show):
    page = show("<p><input maxlength=1 aria-label=Initial><input><input maxlength=1 value=F></p>")
    assert page.must("fill", "Initial", value="J")["value"] == "J"
    page = show("<p><input maxlength=1 aria-label=Code value=1>" + "<input maxlength=1 value=2>" * 3)
    assert page.must("fill", "Code", value="")["value"] == ""


def test_a_drag_that_carries_no_data(show):
    page = show("""<div id=a draggable=true>Card</div>
        <div id=b style='height:99px' ondragover='return false' ondrop='document.title="dropped"'>Done</div>""")
    page.must("drag", selector="#a", to={"selector": "#b"})
    assert page.js("document.title") == "dropped"


@pytest.mark.parametrize("text,met", [("paid", False), ("2 items", False), ("UNPAID", True), ("12 items", True)])
def test_expected_text_is_whole_words(errand, model, site, text, met):
    model.play(done())
    run = errand.run(url=site.page("<p>Invoice unpaid<p>12 items."), expect={"text": text})
    assert (run["status"] == "succeeded") == met


def test_an_approval_does_not_cover_another_price(errand, model, site):
    model.play(reply(act("click", "Pay"), consequential=True), done(success=False))
    html = "<h1>Cart</h1><input aria-label=Note><button onclick='fetch(\"/pay\")'>Pay</button><p>Total <b id=t>$20</b>"
    session = errand.session(site.page(html))
    run = errand.run(session_id=session.id, approval="consequential")
    session.js("t.innerText = '$2000'")
    errand.wait(errand.post(f"/v1/runs/{run['id']}/resume", approve=True))
    assert not site.hits("/pay") and "the page changed" in model.prompts[1]
    session.close()


def test_a_step_that_waits_beside_its_window_is_not_shown(show):
    page = show("""<div style='width:400px;overflow:hidden'><div style='display:flex;width:800px'>
          <div style='width:400px'>Your address</div><div style='width:400px'>Order placed</div></div></div>
        <div style='width:400px;overflow:hidden'><div style='display:flex;width:600px'>
          <div style='width:200px'>Lamp</div><div style='width:200px'>Rug</div><div style='width:200px'>Sofa</div></div></div>
        <div style='width:400px;overflow:auto'><div style='margin-left:400px;width:400px'>Far column</div></div>""")
    for text in [page.text, page.scrape()["markdown"]]:
        assert "Order placed" not in text and all(word in text for word in ["Your address", "Sofa", "Far column"])


def test_what_is_drawn_but_is_no_text_node(show, site):
    site["/inner"] = "<p>Terms apply <button>Agree</button>"
    page = show("""<style>.out::after{content:'Sold out'} .loss::before{content:'-'} .x::before{content:'\\f101'}</style>
        <p>Lamp <span class=out></span><p>Balance <span class=loss>40</span><i class=x></i>
        <svg role=img aria-label='Four stars' width=20 height=20></svg><object data=/inner type=text/html></object>""")
    for text in [page.text, page.scrape()["markdown"].replace("\\", "")]:
        assert all(words in text for words in ["Lamp Sold out", "Balance -40", "Four stars", "Terms apply"]), text
    page.must("click", "Agree")


@pytest.mark.parametrize(
    "html",
    [
        """<div style='display:flex;transform:translateX(-100%)'><div style='flex:0 0 100%'>Before</div>
           <div style='flex:0 0 100%'><button>Yes</button></div></div>""",
        """<div style='position:fixed;inset:0;display:flex;justify-content:center'>
           <div style='width:300px'>Sure?</div><div style='width:300px'><button>Yes</button></div></div>""",
        "<dialog id=d><div style='width:300px'><button>Yes</button></div></dialog><script>d.showModal()</script>",
        "<div style='position:absolute;left:400px'><ul style='width:300px'><li><button>Yes</button></ul></div>",
    ],
)
def test_what_shows_through_or_outside_a_clipping_box(show, html):
    page = show(f"<div style='width:300px;overflow:hidden'>Card{html}</div>")
    assert "Before" not in page.text and "Yes" in page.scrape()["markdown"]
    page.must("click", "Yes")


def test_generated_text_invents_no_number_and_shows_nothing_hidden(show):
    hidden = ["transform:scale(0);display:block", "position:absolute;left:-9999px", "font-size:0", "color:transparent"]
    page = show(
        "<style>.c::after{content:'99';vertical-align:super} .n::before{content:'1'} i{padding:9px} i::after{content:'Paid'}"
        + "".join(f"#h{index}::after{{{style}}}" for index, style in enumerate(hidden))
        + "</style><p>$<span class=c>49</span><p><span class=n>25</span><p>"
        + "".join(f"<i id=h{index}></i>" for index in range(len(hidden)))
    )
    assert page.text == "$49^99\n1 25"


def test_icons_are_not_frames_and_fallback_content_shows(show, site):
    site["/icon.svg"] = Response("<svg xmlns='http://www.w3.org/2000/svg'/>", headers={"content-type": "image/svg+xml"})
    site["/pay"] = "<button>Pay now</button>"
    icons = "<object data=/icon.svg width=16 height=16>Unseen</object>" * 21
    text = show(f"{icons}<object data=/gone.pdf><a href=/gone.pdf>Download</a></object><iframe src=/pay></iframe>").text
    assert "Pay now" in text and "Download" in text and "Unseen" not in text

"""Controls that take an action only in part, and those that only seem to be out of reach."""

import pytest


def test_a_drop_that_nothing_takes(show):
    page = show("<div id=a draggable=true>Card</div><div id=b style='height:99px'>Not a column</div>")
    assert page.fails("drag", selector="#a", to={"selector": "#b"})[0] == "not_dropped"


def test_what_lies_over_a_control_and_belongs_to_it(show, site):
    site["/lamp"] = "<h1>Desk lamp</h1>"
    page = show("""<div style='position:relative;width:200px'><input aria-label=City style='width:190px'>
          <span style='position:absolute;inset:0'>Where to?</span></div>
        <div style='position:relative'><a href=/lamp>Picture</a> <a href=/maker>Maker</a>
          <a href=/lamp style='position:absolute;inset:0' aria-label=Card></a></div>""")
    assert page.must("fill", "City", value="Oslo")["value"] == "Oslo"
    assert page.fails("click", "Maker")[0] == "covered"
    assert "Desk lamp" in page.must("click", "Picture")["observation"]["snapshot"]


@pytest.mark.parametrize("event", ["onblur", "onchange"])
@pytest.mark.parametrize("following", [("click", "Book", {}), ("fill", "Name", {"value": "Ada"})])
def test_a_number_that_changes_when_its_field_is_left_stops_the_next_action(show, event, following):
    page = show(f"""<input aria-label=Seats {event}='value = Math.min(value, 9)'><input aria-label=Name>
        <input aria-label=Price onblur='value = Number(value).toFixed(2)'><button onclick='document.title += "sent"'>Book</button>""")
    kind, name, fields = following
    page.must("fill", "Price", value="12")
    page.must("fill", "Seats", value="25")
    code, message = page.fails(kind, name, **fields)
    assert code == "value_not_set" and "25 to 9" in message and page.js("document.title") == ""
    page.must(kind, name, **fields)


def test_a_list_that_reorders_as_the_drag_passes(show):
    page = show("""<div id=a draggable=true>A</div><div id=b style='height:99px' ondragenter='this.after(a)'>B</div>""")
    assert page.must("drag", selector="#a", to={"selector": "#b"})["effects"]["changed"]


def test_a_lock_over_a_field_is_not_its_placeholder(show):
    page = show("""<div style='position:relative;width:200px'><input aria-label=City style='width:190px'>
        <div style='position:absolute;inset:0;background:#fff'>Upgrade to edit</div></div>""")
    assert page.fails("fill", "City", value="Oslo")[0] == "covered"


def test_a_page_that_accepts_drops_everywhere_has_not_taken_one(show):
    page = show("""<div draggable=true id=card>Card</div><p id=nowhere>Nowhere</p><p id=bin>Bin</p><script>
        document.addEventListener('dragover', event => event.preventDefault());
        document.addEventListener('drop', event => { if (event.target === bin) setTimeout(() => bin.append(' has it'), 50) });
        </script>""")
    assert page.fails("drag", "Card", to={"selector": "#nowhere"})[0] == "not_dropped"
    assert "Bin has it" in page.must("drag", "Card", to={"selector": "#bin"})["observation"]["snapshot"]


def test_the_areas_of_an_image_map(show):
    page = show("""<div style="height: 1500px"></div><img usemap=#m alt=Regions width=300 height=200
        src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>"><map name=m>
        <area shape=rect coords="0,0,40,40" href=#north alt=North><area shape=circle coords="250,50,20" href=#east alt=East>
        <area shape=poly coords="100,150, 160,150, 130,195" href=#south alt=South></map>""")
    for name in ["North", "East", "South"]:
        assert page.must("click", name)["observation"]["url"].endswith(f"#{name.lower()}")

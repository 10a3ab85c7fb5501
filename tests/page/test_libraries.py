"""Widgets of real libraries, and the ways in which others draw theirs."""

import mimetypes
import re

import pytest

from harness import ROOT, Response

COUNTRIES = "<option value=at>Austria<option value=de>Germany<option value=fr selected>France<option value=it>Italy"
PICKERS = {
    "$(s).select2()": "jquery/dist/jquery.js select2/dist/js/select2.js select2/dist/css/select2.css",
    "new Choices(s)": "choices.js/public/assets/scripts/choices.js choices.js/public/assets/styles/choices.css",
    "new TomSelect(s)": "tom-select/dist/js/tom-select.complete.js tom-select/dist/css/tom-select.css",
}


@pytest.fixture
def show_with(show, site):
    def library_file(request):
        path = ROOT / "node_modules" / request.path.lstrip("/")
        kind = f"{mimetypes.guess_type(path)[0]}; charset=utf-8"
        return Response(path.read_bytes(), headers={"content-type": kind}) if path.is_file() else Response("", 404)

    def open_page(files, html):
        site["*"] = library_file
        tags = "".join(
            f"<link rel=stylesheet href=/{name}>" if name.endswith("css") else f"<script src=/{name}></script>"
            for name in files.split()
        )
        return show(f"{tags}<body>{html}")

    return open_page


@pytest.mark.parametrize("start", PICKERS)
@pytest.mark.parametrize("multiple", ["", "multiple"])
def test_a_select_that_a_library_draws(show_with, start, multiple):
    select = f"<label for=s>Country</label><select id=s {multiple} style='width: 200px'>{COUNTRIES}</select>"
    page = show_with(PICKERS[start], f"{select}<script>{start}</script>")
    three = ["France", "Germany", "Italy"]
    for wanted, held in [(three[1:], three), ("Germany", three)] if multiple else [(one, [one]) for one in three[::-1]]:
        reported = page.must("select", selector="combobox=Country", value=wanted)["value"]
        truth = page.js("[...s.selectedOptions].map(option => option.text)")
        assert sorted(reported) == sorted(truth) == held
    code, message = page.fails("select", selector="combobox=Country", value="Spain")
    assert code == "no_such_option" and "Austria" in message


def test_dragging_between_sortable_lists(show_with):
    page = show_with(
        "sortablejs/Sortable.js",
        """<style>li { padding: 12px } ul { float: left; width: 200px }</style>
        <ul id=a><li>A1<li>A2</ul><ul id=b><li>B1<li>B2</ul><ul id=c><li>C1<li>C2</ul><script>
        for (const list of [a, b, c]) new Sortable(list, {group: {name: 'all', put: list !== c}})</script>""",
    )
    page.must("drag", "A1", to={"selector": "text=B1"})
    assert page.fails("drag", "A2", to={"selector": "text=C1"})[0] == "not_dropped"
    assert page.js("[a, b, c].map(list => list.children.length)") == [1, 3, 2]


def test_something_that_springs_back_was_not_dropped(show):
    page = show("""<p id=card style='position: relative; cursor: grab; user-select: none'>Card<p>Locked<script>
        card.onmousedown = down => { onmousemove = event => card.style.top = event.y - down.y + 'px' };
        onmouseup = () => { onmousemove = null; card.style.top = '' }</script>""")
    assert page.fails("drag", "Card", to={"selector": "text=Locked"})[0] == "not_dropped"


@pytest.mark.parametrize("start", [*PICKERS, "new Choices(s, {removeItemButton: true})"])
def test_taking_a_tag_out_of_a_picker(show_with, start):
    select = f"<label for=s>Country</label><select id=s multiple style='width: 400px'>{COUNTRIES}</select>"
    page = show_with(PICKERS.get(start, PICKERS["new Choices(s)"]), f"{select}<script>{start}</script>")
    page.must("select", selector="combobox=Country", value=["Germany", "Italy"])
    reported = page.must("select", selector="combobox=Country", value="Germany", remove=True)["value"]
    assert (
        sorted(reported) == sorted(page.js("[...s.selectedOptions].map(option => option.text)")) == ["France", "Italy"]
    )


FLATPICKR = (
    "flatpickr/dist/flatpickr.js flatpickr/dist/flatpickr.css flatpickr/dist/l10n/ja.js flatpickr/dist/l10n/fr.js"
)


@pytest.mark.parametrize(
    "options",
    [
        "dateFormat: 'd/m/Y', allowInput: true",
        "dateFormat: 'm/d/Y', locale: 'fr'",
        "altInput: true, locale: 'ja', monthSelectorType: 'static'",
    ],
)
def test_a_date_picker_is_given_the_day_that_was_meant(show_with, options):
    page = show_with(FLATPICKR, f"<label>Day <input id=day></label><script>flatpickr(day, {{{options}}})</script>")
    for date in ["2027-03-04", "1985-11-02"]:
        page.must("fill", selector="input:not([type=hidden], [type=number])", value=date)
        assert page.js("flatpickr.formatDate(day._flatpickr.selectedDates[0], 'Y-m-d')") == date


@pytest.mark.parametrize("date", ["2020-03-04", "2031-01-02"])
def test_a_day_that_a_picker_does_not_offer_is_not_chosen(show_with, date):
    page = show_with(FLATPICKR, "<input id=day aria-label=Day><script>flatpickr(day, {minDate: '2031-01-05'})</script>")
    assert not page.act("fill", "Day", value=date)["ok"] and page.js("day.value") == ""


def test_a_date_that_a_picker_corrects_when_it_is_left(show_with):
    page = show_with(
        FLATPICKR,
        """<button onclick='document.title = day.value'>Save</button><input id=day aria-label=Day>
        <script>flatpickr(day, {allowInput: true})</script>""",
    )
    page.must("fill", "Day", value="2027-02-31")
    assert not page.act("click", "Save")["ok"] and page.js("document.title") == ""


CODE = "def f(x):\n    if (x):\n        return ['(', \"{\"]\n\n" + "".join(f"line{n} = {n}\n" for n in range(200))
MONACO = """<script>require.config({paths: {vs: '/monaco-editor/min/vs'}}); ready = new Promise(made => require(['vs/editor/editor.main'],
    () => made(editor = monaco.editor.create(box, {value: 'old', language: 'python', editContext: %s}))))</script>"""
CODE_EDITORS = {
    "CodeMirror 5": (
        "codemirror/lib/codemirror.js codemirror/lib/codemirror.css codemirror/addon/edit/closebrackets.js",
        "<script>ready = editor = CodeMirror(box, {value: 'old', lineNumbers: true, autoCloseBrackets: true})</script>",
    ),
    "Monaco": ("monaco-editor/min/vs/loader.js", MONACO % "true"),
    "Monaco with a text area": ("monaco-editor/min/vs/loader.js", MONACO % "false"),
}


@pytest.mark.parametrize("files,start", CODE_EDITORS.values(), ids=CODE_EDITORS)
def test_a_code_editor_takes_code_as_it_is(show_with, files, start):
    page = show_with(files, f"<div id=box style='height: 300px'></div>{start}")
    page.js("Promise.resolve(ready).then(() => new Promise(requestAnimationFrame))")
    [ref] = [element["ref"] for element in page.observe()["elements"] if element["role"] == "textbox"]
    for text in [CODE, "x = 1", ""]:
        page.must("fill", ref=ref, value=text)
        assert page.js("editor.getValue()") == text and "x = 1" not in page.scrape()["markdown"]


RICH_EDITORS = {
    "Quill": (
        "quill/dist/quill.js quill/dist/quill.core.css",
        "<div id=box><p>old</p></div><script>new Quill(box)</script>",
    ),
    "Trix": (
        "trix/dist/trix.umd.js trix/dist/trix.css",
        "<input id=v type=hidden value='<div>old</div>'><trix-editor input=v></trix-editor>",
    ),
    "plain": ("", "<div contenteditable>old</div>"),
}


@pytest.mark.parametrize("files,html", RICH_EDITORS.values(), ids=RICH_EDITORS)
def test_a_rich_editor_takes_paragraphs_in_place_of_its_text(show_with, files, html):
    page, editor = show_with(files, html), "[contenteditable]:not([contenteditable=false])"
    for text in ["1. <b>Eins</b> & mehr\n\nZwei", "Drei", "Vier\nFünf"]:
        page.must("fill", selector=editor, value=text)
        lines = page.js(f"document.querySelector('{editor}').innerText").split("\n")
        assert [line for line in lines if line] == [line for line in text.split("\n") if line]
        if "Zwei" in text and "trix" not in files:
            assert page.js(f"[...document.querySelectorAll('{editor} > p')].map(p => p.textContent)") == text.split(
                "\n\n"
            )


@pytest.mark.parametrize("pinned", ["null", "'left'", "'right'"])
def test_ag_grid_keeps_its_rows_and_cells(show_with, pinned):
    page = show_with(
        "ag-grid-community/dist/ag-grid-community.min.js",
        f"""<div id=box style='height: 300px'></div><script>agGrid.createGrid(box, {{
          columnDefs: [{{field: 'name', pinned: {pinned}}}, {{field: 'count'}}, {{field: 'price'}}],
          rowData: [{{name: 'Lamp', count: 3, price: 20}}, {{name: 'Desk', price: 90}}, {{name: 'Sofa', count: 5}}]}})</script>""",
    )
    page.must("wait", text="Sofa")
    rows = [["Lamp", "3", "20"], ["Desk", "", "90"], ["Sofa", "5", ""]]
    rows = [[*row[1:], row[0]] for row in rows] if "right" in pinned else rows
    wanted = " ".join("\n".join(f"| {' | '.join(row)} |" for row in rows).split(" ")).replace("  ", " ")
    assert wanted in page.text and wanted in re.sub(" +", " ", page.scrape()["markdown"])


@pytest.mark.parametrize(
    "leaving,goes_on",
    [("value = ''", False), ("before(value); value = ''", True), ("value = value.toUpperCase()", True)],
)
def test_text_that_is_erased_when_its_field_is_left_unless_it_became_a_tag(show, leaving, goes_on):
    page = show(f'<p><input aria-label=Tag onblur="with (this) {{ {leaving} }}"></p><input aria-label=Next>')
    page.must("fill", "Tag", value="red")
    assert page.act("fill", "Next", value="x")["ok"] == goes_on


def test_a_field_that_its_button_empties_stops_nothing(show):
    page = show(
        "<input id=todo aria-label=Todo><button onclick=\"document.title += todo.value; todo.value = ''\">Add</button>"
    )
    for item in "ab":
        page.must("fill", "Todo", value=item)
        page.must("click", "Add")
    assert page.js("document.title") == "ab"


def test_a_combobox_whose_input_is_only_a_caret_and_whose_options_have_no_role(show):
    page = show("""<label for=caret>Size</label><div style='border: 1px solid; width: 200px' onclick='list.hidden = false'>
        <span id=shown>Small</span><input id=caret role=combobox readonly style='border: 0; width: 1px; opacity: 0; position: relative; left: -100px'></div>
        <ul id=list hidden style='position: absolute' onclick='shown.textContent = event.target.textContent; list.hidden = true'><li>Small<li>Large</ul>
        <ul><li>Huge</ul>""")
    assert page.must("select", "Size", value="Large")["value"] == ["Large"] and page.js("shown.textContent") == "Large"
    assert page.fails("select", "Size", value="Huge")[0] == "no_such_option"


def test_code_boxes_that_have_only_a_size_and_quantities_that_look_like_them(show):
    boxes = "".join(f"<input size=1 aria-label=Box{number}>" for number in range(4))
    page = show(f"<p>{boxes}</p><div>{''.join(f'<p><input size=1 aria-label=Count{n}></p>' for n in range(3))}</div>")
    assert page.must("fill", "Box0", value="25")["value"] == page.js("document.querySelector('input').value") == "25"
    page.must("fill", "Box0", value="1234"), page.must("fill", "Count0", value="12")
    assert page.js("[...document.querySelectorAll('input')].map(box => box.value)") == [*"1234", "12", "", ""]


def test_a_slider_under_its_thumb_and_a_date_that_takes_only_digits(show):
    page = show("""<span style='position: relative; display: block; width: 20px; height: 20px; background: red'>
        <input type=range aria-label=Volume style='position: absolute; width: 100%; height: 100%; margin: 0; clip: rect(0 0 0 0)'></span>
        <input aria-label=Day oninput="if (event.data === '/') value = ''; else value = value.replace(/^(\\d\\d(.\\d\\d)?)$/, '$1/')">""")
    assert page.must("fill", "Volume", value="70")["value"] == "70"
    assert page.must("fill", "Day", value="03/04/2027")["value"] == "03/04/2027"


def test_a_grid_is_read_as_it_is_shown(show):
    row = "<div role=row style='position: absolute; top: {}px; height: 40px'><span role=gridcell>Item{}</span><span role=gridcell aria-checked={}></span></div>"
    rows = "".join(row.format(40 * number, number, str(number == 1).lower()) for number in reversed(range(30)))
    page = show(f"""<div role=grid id=grid style='height: 200px; overflow: auto'>
        <div role=row style='position: sticky; top: 0'><span role=columnheader>Name</span><span role=columnheader>Sold</span></div>
        <div style='position: relative; height: 1200px'>{rows}</div></div>""")
    assert "| Item0 | ☐ |\n| Item1 | ☑ |" in page.text and "| Item0 | ☐ |\n| Item1 | ☑ |" in page.scrape()["markdown"]
    passed = page.must("scroll", selector="#grid", direction="down", amount=2000)["value"]["rows"]
    assert passed == ["Name | Sold", *(f"Item{number}" for number in range(30))]


@pytest.mark.parametrize("around,role", [("", ""), ("role=table", "role=none")])
def test_a_fixed_header_and_its_body_are_one_table(show, around, role):
    page = show(f"""<div {around}><div><table {role}><tr><th>Name<th>Price</table></div>
        <div><table {role} cellpadding=0><tr><td><td><tr><td>Lamp<td>24</table></div></div>""")
    assert page.scrape()["markdown"] == "| Name | Price |\n| - | - |\n| Lamp | 24 |"


def test_counters_and_faded_slides(show):
    page = show("""<style>i { display: inline-block } .slide { position: absolute; top: 50px; width: 300px; height: 80px; background: #eee }</style>
        <div>Inbox <b><i><div>2</div></i><i><div>5</div></i></b>, pages <i style='padding: 8px'>1</i><i style='padding: 8px'>2</i></div>
        <div><div class=slide style='pointer-events: none'>Old offer</div><div class=slide>New offer</div></div>""")
    assert page.text == "Inbox 25, pages 1 2\nNew offer"


def test_a_virtual_list_that_opens_past_the_wanted_option(show):
    page = show("""<input id=city role=combobox aria-label=City readonly onclick='menu.hidden = false; menu.scrollTop = 600; draw()'>
        <div id=menu role=listbox hidden style='height: 100px; overflow: auto' onscroll='draw()'><div id=rows style='box-sizing: border-box; height: 800px'></div></div><script>
        function draw() {
          const first = Math.floor(menu.scrollTop / 20);
          rows.style.paddingTop = first * 20 + 'px';
          rows.innerHTML = [0, 1, 2, 3, 4].map(n => `<div role=option style="height: 20px">City ${first + n}</div>`).join('');
        }
        rows.onclick = event => { city.value = event.target.textContent; menu.hidden = true }</script>""")
    assert page.must("select", "City", value="City 7")["value"] == ["City 7"] and page.js("city.value") == "City 7"


def test_a_caption_that_lets_the_pointer_through_is_no_slide(show):
    page = show("""<style>.absolute { position: absolute; top: 0; width: 300px; height: 80px }</style>
        <div class=absolute>Lamp</div><div class=absolute style='pointer-events: none'>Sold out</div>""")
    assert page.text == "Lamp\nSold out"


def test_a_suggestion_inside_the_fields_border_is_not_yet_chosen(show):
    page = show("""<div style='border: 1px solid'><input id=city role=combobox aria-label=City style='border: 0' onclick='menu.hidden = false'>
        <button>London</button><ul id=menu hidden style='position: absolute' onclick='city.value = event.target.textContent; hidden = true'><li>London<li>Paris</ul></div>""")
    assert page.must("select", "City", value="London")["value"] == ["London"] and page.js("city.value") == "London"


@pytest.mark.parametrize(
    "second,action",
    [
        ("""<button onmousedown='event.preventDefault()' onclick="one.value = ''">Two</button>""", {"kind": "click"}),
        ("<input aria-label=Two oninput='one.value = value / 2'>", {"kind": "fill", "value": "50"}),
    ],
)
def test_a_field_that_a_later_action_changes_stops_nothing(show, second, action):
    page = show(f"<input id=one aria-label=One>{second}<button>Next</button>")
    page.must("fill", "One", value="100")
    page.must(name="Two", **action)
    page.must("wait", ms=200)
    assert page.act("click", "Next")["ok"]

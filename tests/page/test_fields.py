import pytest

KEPT = {
    "any script": ("<input id=f aria-label=F value=old>", "東京都港区1-2-3 Zoë 😀", "f.value", None),
    "key events": (
        "<input id=f aria-label=F onkeyup='window.typed = (window.typed ?? ``) + event.key'>",
        "abc",
        "typed",
        None,
    ),
    "mask": (
        r"<input id=f aria-label=F oninput='value = value.replace(/\D/g, ``).replace(/^(\d{3})(\d)/, `($1) $2`)'>",
        "5551234",
        "f.value",
        "(555) 1234",
    ),
    "lines": ("<textarea id=f aria-label=F>old</textarea>", "one\ntwo", "f.value", None),
    "long text": ("<textarea id=f aria-label=F></textarea>", "word " * 2000, "f.value", None),
    "emptied": ("<input id=f aria-label=F value=old>", "", "f.value", None),
    "number": ("<input id=f aria-label=F type=number>", "-12.5", "f.value", None),
    "email": ("<input id=f aria-label=F type=email value=a@b.c>", "ada@example.com", "f.value", None),
    "date": ("<input id=f aria-label=F type=date>", "2026-03-31", "f.value", None),
    "time": ("<input id=f aria-label=F type=time>", "9:05", "f.value", "09:05"),
    "range": ("<input id=f aria-label=F type=range max=10>", "7", "f.value", None),
    "editor": ("<div id=f aria-label=F contenteditable><p>old</p></div>", "new text", "f.innerText.trim()", None),
    "editor with its own model": (
        """<div id=f aria-label=F contenteditable></div><script>let model = '';
        f.onbeforeinput = event => { event.preventDefault(); model += event.data ?? ''; f.textContent = model }</script>""",
        "hello",
        "model",
        None,
    ),
    "code boxes": (
        "<div id=f><input aria-label=F maxlength=1><input maxlength=1><input maxlength=1></div>",
        "482",
        "[...f.children].map(box => box.value).join('')",
        None,
    ),
    "slider": (
        "<div id=f role=slider aria-label=F aria-valuenow=2 tabindex=0 onkeydown='ariaValueNow -= event.key == `ArrowLeft` ? 1 : -1'>knob</div>",
        "5",
        "f.ariaValueNow",
        None,
    ),
}
LOST = {
    "reverted": ("<input aria-label=F oninput='requestAnimationFrame(() => value = ``)'>", "abc", "value_not_set"),
    "cut short": ("<input aria-label=F maxlength=3>", "abcdef", "value_not_set"),
    "digits only": ("<input aria-label=F type=number>", "abc", "value_not_set"),
    "not a date": ("<input aria-label=F type=date>", "03/04/2026", "invalid_value"),
    "read-only": ("<input aria-label=F readonly>", "x", "read_only"),
    "disabled": ("<input aria-label=F disabled>", "x", "disabled"),
    "a button": ("<button>F</button>", "x", "not_editable"),
}


@pytest.mark.parametrize("html,value,read,expected", KEPT.values(), ids=KEPT)
def test_fill(show, html, value, read, expected):
    page = show(html)
    page.must("fill", "F", value=value)
    assert page.js(read) == (expected or value)


@pytest.mark.parametrize("html,value,code", LOST.values(), ids=LOST)
def test_a_value_that_does_not_stick_is_a_failure(show, html, value, code):
    assert show(html).fails("fill", "F", value=value)[0] == code


def test_fill_and_submit(show, site):
    site["/found"] = lambda request: f"Results for {request.query['q']}"
    result = show("<form action=/found><input name=q aria-label=Search></form>").must(
        "fill", "Search", value="a&b", submit=True
    )
    assert result["observation"]["snapshot"] == "Results for a&b" and result["effects"]["navigation"]["status"] == 200


def test_native_selects(show):
    page = show("""<select id=one aria-label=Size><option value=s>Small<option value=l>Large<option disabled>Huge</select>
        <select id=many aria-label=Tags multiple><option selected>a<option>b<option>c</select>
        <select aria-label=Stubborn onchange='selectedIndex = 0'><option>x<option>y</select>""")
    assert page.must("select", "Size", value="Large")["value"] == ["Large"] and page.js("one.value") == "l"
    assert page.must("select", "Size", value="s")["value"] == ["Small"]
    page.must("select", "Tags", value=["b", "c"])
    assert page.js("[...many.selectedOptions].map(option => option.text)") == ["b", "c"]
    assert page.fails("select", "Size", value="Tiny") == (
        "no_such_option",
        'there is no option "Tiny"; the options are "Small", "Large", "Huge"',
    )
    assert page.fails("select", "Size", value="Huge")[0] == "disabled"
    assert page.fails("select", "Stubborn", value="y")[0] == "value_not_set"


def test_a_combobox_whose_options_are_fetched_as_one_types(show, site):
    site["/cities"] = lambda request: [
        city for city in ["Lyon", "Lisbon", "Oslo"] if request.query["q"] and city.startswith(request.query["q"])
    ]
    page = show("""<input id=city role=combobox aria-label=City aria-controls=list><ul id=list role=listbox></ul><script>
        city.oninput = async () => list.innerHTML = (await (await fetch('/cities?q=' + city.value)).json()).map(name => `<li role=option>${name}`).join('');
        list.onclick = event => { window.chosen = city.value = event.target.textContent; list.innerHTML = '' }</script>""")
    page.must("select", "City", value="Lisbon")
    assert page.js("chosen") == "Lisbon"


def test_checkboxes_also_behind_their_labels(show):
    page = show("""<label><input id=a type=checkbox style='display:none'><span>Hidden</span></label>
        <input id=b type=checkbox style='position:absolute;opacity:0'><label for=b style='position:relative;padding-left:30px'>Covered</label>
        <label><input type=checkbox onclick='return false'>Stuck</label>""")
    assert page.must("check", "Hidden")["effects"]["changed"] and not page.must("check", "Hidden")["effects"]["changed"]
    page.must("check", "Covered")
    assert page.js("[a.checked, b.checked]") == [True, True]
    page.must("check", "Hidden", checked=False)
    assert page.js("a.checked") is False and page.fails("check", "Stuck")[0] == "value_not_set"


def test_keys(show):
    page = show("<input id=f aria-label=F value=hello><input id=g>")
    page.must("press", "F", key="Control+A")
    for key in ["Backspace", "Shift+a", "+", "Tab"]:
        page.must("press", key=key)
    assert page.js("[f.value, document.activeElement.id]") == ["A+", "g"]

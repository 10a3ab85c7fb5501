"""An ISO date, given to fields that write dates in their own way."""

import pytest

PARTS = """<div role=group aria-label=Geburt id=g></div><script>
for (const [name, most] of [['Monat', 12], ['Tag', 31], ['Jahr', 9999]]) {
  const part = g.appendChild(Object.assign(document.createElement('span'), {role: 'spinbutton', tabIndex: 0, ariaLabel: name, ariaValueMax: most, textContent: '--'}));
  part.onfocus = () => part.typed = '';
  part.onkeydown = ({key}) => { if (/^\\d$/.test(key)) part.ariaValueNow = Number(part.textContent = part.typed += key) };
}</script>"""


@pytest.mark.parametrize(
    "field,held",
    [
        ("placeholder=TT.MM.JJJJ", "04.03.2027"),
        ("placeholder=jj/mm/aaaa", "04/03/2027"),
        ("placeholder=MM/DD/YY", "03/04/27"),
        ("data-x=m/d/Y", "03/04/2027"),
        ("value=25-12-2026", "04-03-2027"),
        ("placeholder=Suchen", "2027-03-04"),
    ],
)
def test_a_field_that_says_how_it_writes_dates(show, field, held):
    page = show(f"<input id=f aria-label=Tag {field}>")
    assert page.must("fill", "Tag", value="2027-03-04")["value"] == page.js("f.value") == held


@pytest.mark.parametrize(
    "written,held",
    [
        ("`${d}/${m}/${y}`", "04/03/2027"),
        ("`${m}/${d}/${y}`", "03/04/2027"),
        ("new Date(y, m - 1, d).toLocaleDateString('pl', {dateStyle: 'long'})", "4 marca 2027"),
        ("new Date(y, d - 1, m).toLocaleDateString('en', {dateStyle: 'long'})", None),
        ("`${y}-${d}-${m}`", None),
        ("d > 12 ? '' : `${d}/${m}/${y}`", None),
    ],
)
def test_a_field_that_rewrites_the_date_when_it_is_left(show, written, held):
    page = show(f"<input id=f aria-label=Tag onchange=\"const [y, m, d] = value.split('-'); value = {written}\">")
    result = page.act("fill", "Tag", value="2027-03-04")
    assert (result["value"], result["error"] and result["error"]["code"]) == (held, None if held else "value_not_set")


def test_a_date_in_parts(show):
    page = show(PARTS)
    assert page.must("fill", "Geburt", value="2027-03-04")["value"] == "2027-03-04"
    assert page.text.startswith('date "Geburt" [ref=e1] value="2027-03-04"')
    assert page.js("[...g.children].map(part => part.ariaValueNow)") == ["3", "4", "2027"]


def test_a_date_is_submitted_from_its_field(show):
    page = show("<form action=/found><input name=q aria-label=Suche></form>")
    assert page.must("fill", "Suche", value="2027-03-04", submit=True)["observation"]["url"].endswith("q=2027-03-04")


def test_a_read_only_field_with_no_calendar(show):
    assert show("<input aria-label=Tag readonly>").fails("fill", "Tag", value="2027-03-04")[0] == "read_only"

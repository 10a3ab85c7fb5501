import pytest

HEAD = "<script>let hits = 0; addEventListener('click', event => hits += event.target.matches('button'))</script>"
TABLE = "<table><tr><td id=name>Invoice 17<td id=age>3 seconds ago<td><button id=b>Delete</button><tr><td>Invoice 18<td>now<td><button>Delete</button></table>"
CARDS = "<div class=card><h3 id=name>Ada</h3><div><button id=b>Delete</button></div></div><div class=card><h3>Bob</h3><div><button>Delete</button></div></div>"
WIZARD = "<h2 id=title>Step 1: Address</h2><form id=form onsubmit='return false'><label>Name <input></label><button id=b>Delete</button></form>"
DIALOG = "<div role=dialog><p id=name>Remove Ada?</p><button id=b>Delete</button></div>"

MEANS_SOMETHING_ELSE = {
    "replaced": (TABLE, "b.replaceWith(b.cloneNode(true))"),
    "removed": (TABLE, "b.remove()"),
    "renamed": (TABLE, "b.textContent = 'Delete all'"),
    "reused row": (TABLE, "document.getElementById('name').textContent = 'Invoice 99'"),
    "reused card": (CARDS, "document.getElementById('name').textContent = 'Eve'"),
    "new step": (WIZARD, "title.textContent = 'Step 2: Pay'"),
    "other dialog": (DIALOG, "document.getElementById('name').textContent = 'Remove Bob?'"),
    "other record id": ("<ul><li id=r data-id=1>Draft <button>Delete</button></ul>", "r.dataset.id = 2"),
    "flat list": (
        "<span id=s>Ada</span><button>Delete</button><br><span>Bob</span><button>Delete</button>",
        "s.textContent = 'Eve'",
    ),
}
MEANS_THE_SAME = {
    "moved": (TABLE, "document.body.style.paddingTop = '2000px'"),
    "rows sorted": (TABLE, "b.closest('tbody').append(b.closest('tr'))"),
    "clock": (TABLE, "age.textContent = '2 minutes ago'"),
    "other row changed": (TABLE, "document.querySelectorAll('td')[3].textContent = 'Invoice 5'"),
    "message in the row": (TABLE, "b.before(Object.assign(document.createElement('span'), {textContent: 'Saved'}))"),
    "validation message": (WIZARD, "form.insertAdjacentHTML('afterbegin', '<p>Name is required</p>')"),
    "message gone": (WIZARD.replace("<label>", "<p id=p>Name is required</p><label>"), "p.remove()"),
    "banner": (CARDS, "document.body.insertAdjacentHTML('afterbegin', '<p role=status>Sale ends soon</p>')"),
}


@pytest.mark.parametrize("html,change", MEANS_SOMETHING_ELSE.values(), ids=MEANS_SOMETHING_ELSE)
def test_a_ref_that_means_something_else_touches_nothing(show, html, change):
    page = show(HEAD + html)
    ref = page.ref("Delete")
    page.js(f"void ({change})")
    result = page.act("click", ref=ref)
    assert (result["ok"], result["error"]["code"], page.js("hits")) == (False, "stale_ref", 0)
    assert f"[ref={ref}]" not in result["observation"]["snapshot"]


@pytest.mark.parametrize("html,change", MEANS_THE_SAME.values(), ids=MEANS_THE_SAME)
def test_a_ref_outlasts_changes_that_leave_its_meaning(show, html, change):
    page = show(HEAD + html + "<script>b.onclick = () => document.title = 'right one'</script>")
    ref = page.ref("Delete")
    page.js(f"void ({change})")
    assert page.must("click", ref=ref)["observation"]["title"] == "right one"


def test_a_row_that_is_reused_as_the_pointer_arrives_is_not_clicked(show):
    page = show(
        HEAD
        + TABLE
        + "<script>b.onmouseover = () => document.getElementById('name').textContent = 'Invoice 99'</script>"
    )
    assert (page.fails("click", "Delete")[0], page.js("hits")) == ("stale_ref", 0)


def test_refs_are_never_reused(show):
    page = show(TABLE)
    before = page.refs("Delete")
    page.must("reload")
    assert not set(before) & set(page.refs("Delete"))
    assert page.fails("click", ref=before[0])[0] == "stale_ref"
    assert page.fails("click", ref="e99999999")[0] == "unknown_ref"

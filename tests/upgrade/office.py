"""The site that the stored runs and functions were made on. They hold its address, so that is fixed."""

from html import escape

from harness import Response, Site

HOST, PORT = "127.0.0.15", 9315
USER, PASSWORD = "ada.lovelace", "correct horse battery"
INVOICES = [
    ("R-1", "Müller", 1249.5),
    ("R-2", "Müller", 80),
    ("R-3", "Müller", 7.25),
    ("R-4", "Rossi", 310),
    ("R-5", "Rossi", 12000),
    ("R-6", "Rossi", 65.1),
    ("R-7", "Rossi", 3),
    ("R-8", "Rossi", 99.99),
]
SIGN_IN = """<h1>Sign in</h1><form method=post action=/sign-in><label>User <input name=user></label>
<label>Password <input name=password type=password></label><button>Sign in</button></form>"""
SEARCH = """<h1>Invoices</h1><form action=/invoices><label>Customer <input name=customer></label>
<button>Search</button></form><a href=/export.csv>Export</a>"""


def invoices_of(customer):
    return {"invoices": [{"number": number, "total": total} for number, name, total in INVOICES if name == customer]}


def german(amount):
    return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))


def sign_in(request):
    if request.form != {"user": USER, "password": PASSWORD}:
        return "<p role=alert>Wrong password</p>" + SIGN_IN
    return Response.redirect("/search", set_cookie="sid=1; Max-Age=30000000")


def invoices(request):
    customer, page = request.query["customer"], int(request.query.get("page", 0))
    found = invoices_of(customer)["invoices"]
    rows = "".join(f"<tr><td>{row['number']}<td>{german(row['total'])}" for row in found[page * 2 :][:2])
    more = f"<a href='?customer={escape(customer)}&page={page + 1}'>Next</a>" if found[page * 2 + 2 :] else ""
    return f"<h1>Results</h1><table><tr><th>Number<th>Total{rows}</table>{more}"


def reminders(_):
    send = "fetch('/remind', {method: 'POST', body: name}).then(() => (note.textContent = `Reminder sent to ${name}`))"
    rows = "".join(
        f"<tr><td>{name}<td><button onclick=remind('{name}')>Remind</button>" for name in ["Müller", "Rossi"]
    )
    return (
        f"<h1>Reminders</h1><p id=note role=alert></p><table>{rows}</table><script>remind = (name) => {send}</script>"
    )


def open_office():
    routes = {
        "/": SIGN_IN,
        "/sign-in": sign_in,
        "/search": lambda request: SEARCH if "sid=1" in request.headers.get("cookie", "") else SIGN_IN,
        "/invoices": invoices,
        "/reminders": reminders,
        "/remind": "",
        "/export.csv": Response("number\nR-1\n", headers={"content-disposition": "attachment; filename=export.csv"}),
    }
    return Site(routes, host=HOST, port=PORT)

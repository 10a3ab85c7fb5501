"""A help desk in German, whose list of tickets has pages, a filter, and several ways to close one."""

from urllib.parse import parse_qs, urlencode

from harness import Response, done
from harness.pages import POST

PAGE = 5
PAGERS = {
    "numbers": lambda link, page, last: (
        "<nav>"
        + " ".join(f"<b>{n}</b>" if n == page else f"<a href='{link(n)}'>{n}</a>" for n in range(1, last + 1))
        + "</nav>"
    ),
    "link": lambda link, page, last: f"<a href='{link(page + 1)}'>Weiter</a>" * (page < last),
    "button": lambda link, page, last: (
        f"<button onclick=\"location = '{link(page + 1)}'\">Weiter</button>" * (page < last)
    ),
}


class Desk:
    def __init__(self, site, pager="numbers", **counts):
        self.site, self.pager, self.refused = site, pager, None
        teams = [team for team, count in {"Nord": 3, "Ost": 1, "West": 12, **counts}.items() for _ in range(count)]
        self.tickets = [
            {"id": id, "title": f"Fall {chr(96 + id)}{chr(123 - id)}", "team": team, "state": "offen", "hours": id * 3}
            for id, team in enumerate(teams, 1)
        ]
        site["/"], site["/close"] = self.listing, self.close
        for ticket in self.tickets:
            site[f"/t/{ticket['id']}"] = lambda request, ticket=ticket: self.detail(request, ticket)

    def url(self, team="Nord", **more):
        return f"{self.site.url}/?{urlencode({'team': team, **more})}"

    def of(self, team, state="offen"):
        return [ticket for ticket in self.tickets if ticket["team"] == team and state in (ticket["state"], "alle")]

    def listing(self, request):
        found, page = (
            self.of(request.query["team"], request.query.get("state", "offen")),
            int(request.query.get("p", 1)),
        )
        rows = "".join(
            f"<tr><td><input type=checkbox name=id value={one['id']}><td><a href=/t/{one['id']}>{one['title']}</a>"
            f"<td>{one['team']}<td>{one['id']}.03.2027<td><button type=button onclick=\"post('/close', 'id={one['id']}')"
            f'.then(() => this.disabled = true)">Schließen</button>'
            for one in found[(page - 1) * PAGE :][:PAGE]
        )
        tick = (
            "<input type=checkbox aria-label=Alle onclick='[...form.elements].forEach((box) => box.checked = checked)'>"
        )
        table = f"<table class=faelle><thead><tr><th>{tick}<p hidden><input type=checkbox></p><th>Titel<th>Team<th>Frist<th><tbody>{rows}</table>"
        last = -(-len(found) // PAGE)
        pager = PAGERS[self.pager](lambda n: "?" + urlencode(request.query | {"p": n}), page, last) * (last > 1)
        menu = (
            "<ul>"
            + "".join(f"<li><a href=/{name}>{name}</a> – Bereich der Anwendung" for name in ["Start", "Hilfe"])
            + "</ul>"
        )
        form = f"<form method=post action='/close?{urlencode(request.query)}'><button>Erledigen</button>{table}</form>"
        return f"<html lang=de>{POST}{menu}<h1>Fälle</h1>{form if found else '<p>Keine Fälle'}{pager}"

    def close(self, request):
        for id in parse_qs(request.body.decode())["id"]:
            self.tickets[int(id) - 1]["state"] = "zu"
        return Response.redirect("/?" + urlencode(request.query)) if request.query else "ok"

    def detail(self, request, ticket):
        if request.method == "POST" and ticket["id"] != self.refused:
            ticket |= {"note": request.form["note"], "state": "zu"}
            return Response.redirect(self.url(ticket["team"]))
        form = "<form method=post><input aria-label=Notiz name=note><button>Speichern</button></form>"
        return f"<h1>{ticket['title']}</h1><p>Aufwand: <span id=hours>{ticket['hours']}</span></p>{form}"


def code(source):
    return {"type": "code", "code": source}


def sent(prompt):
    """Ends the run with its last write as evidence."""
    return done(evidence=["sent POST"])(prompt)

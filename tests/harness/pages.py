"""Small sites that several tests use."""

from urllib.parse import urlsplit

from .site import Response

FORM = """<title>Sign up</title><h1>Sign up</h1><form method=post action=/thanks>
<label>Name <input name=name></label> <label><input type=checkbox name=terms> Accept terms</label>
<button>Submit</button></form>"""
QUOTE = "Your ticket is 4417"
TICKET = {"type": "object", "properties": {"ticket": {"type": "integer"}}, "required": ["ticket"]}


def sign_up(site):
    site["/thanks"] = Response(f"<title>Thanks</title><h1>Thanks</h1><p>{QUOTE}</p>")
    return site.page(FORM)


def rows_of(**fields):
    """The schema of a list of records."""
    row = {
        "type": "object",
        "properties": {key: {"type": kind} for key, kind in fields.items()},
        "required": list(fields),
    }
    return {"type": "array", "items": row}


def list_of(name, /, **fields):
    """The schema of an object that holds one list of records."""
    return {"type": "object", "properties": {name: rows_of(**fields)}, "required": [name]}


POST = "<script>const post = (path, body, more) => fetch(path, {method: 'POST', body, ...more})</script>"
GRAPHQL = (
    POST + "<script>const ask = (query, variables) => post('/graphql', JSON.stringify({query, variables}))</script>"
)


def outcomes(run):
    """The path and outcome of each write of a run that is not polling or telemetry."""
    return [(urlsplit(write["url"]).path, write["outcome"]) for write in run["writes"] if not write["background"]]


LOGIN = """<form method=post action=/login><input aria-label=Name name=user><input aria-label=Kennwort type=password name=word>
<button>Anmelden</button></form>"""


class Office:
    """A form behind a login, which expires when `token` changes."""

    def __init__(self, site):
        self.token = "1"
        site["/anmelden"] = LOGIN
        site["/login"] = lambda request: (
            Response.redirect("/", set_cookie=f"sid={self.token}; Max-Age=9999")
            if request.form == {"user": "ada", "word": "sehr geheim"}
            else LOGIN
        )
        site["/"] = lambda request: (
            "<h1>Büro</h1><form method=post action=/add><input aria-label=Ware name=item><select aria-label=Lager name=depot>"
            "<option>Kiel<option>Ulm</select><label><input type=checkbox name=fast> Eilig</label><button>Buchen</button></form>"
            if f"sid={self.token}" in request.headers.get("cookie", "")
            else Response.redirect("/anmelden")
        )
        site["/add"] = lambda request: f"<p>{request.form['item']} wurde gebucht"

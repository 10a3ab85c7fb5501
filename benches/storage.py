"""How much of the database a step takes, over runs that read real pages of manuals and of two apps."""

import json
import random
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from harness import Errand, Model, Postgres, act, done
from real_apps import gitea, wagtail
from verified_pages import serve_manuals

MANUALS = ["python3.11/html/library", "apache2-doc/manual/en/mod", "postgresql-doc-15/html"]
PICTURES = "'screenshots', 'blobs', 'blob_chunks'"

with ExitStack() as stack:
    model, postgres = stack.enter_context(closing(Model())), stack.enter_context(Postgres())
    errand, found = stack.enter_context(Errand(model, **postgres.settings)), serve_manuals(stack)

    def stored() -> list[int]:
        postgres.sql("VACUUM FULL")
        size = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        return [int(postgres.sql(size + where)) for where in ["", f" WHERE relname IN ({PICTURES})"]]

    def per_step(tours: list[tuple[str, list[str]]]) -> dict[str, int]:
        """Each page is opened, and then scrolled."""
        before, steps = stored(), 0
        for session, urls in tours:
            model.play(*(step for url in urls for step in [act("goto", url=url), act("scroll")]), done())
            steps += errand.run(session_id=session, max_steps=100)["steps"]
        total, pictures = ((now - then) // steps // 1000 for now, then in zip(stored(), before, strict=True))
        return {"steps": steps, "kB": total, "of which pictures": pictures}

    pages = [random.Random(7).sample(found(f"doc/{manual}/*.html"), 12) for manual in MANUALS]
    figures, tours = {"manuals": per_step([(errand.session().id, urls) for urls in pages])}, []
    for start in [gitea, wagtail]:
        app, session = start(stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))), errand.session()
        app.sign_in(session)
        tours.append((session.id, [app.url + screen for screen in app.screens]))
    print(json.dumps(figures | {"apps": per_step(tours)}))

import uuid
from datetime import UTC, datetime, timedelta

from harness import done


def test_runs_are_found_by_each_filter_and_counted(errand, model):
    def found(**filters):
        return [run["task"] for run in errand.get("/v1/runs", params={"session_id": session.id, **filters})["items"]]

    session, before = errand.session(), errand.get("/v1/overview?days=2")["days"]
    model.play(done(), done(success=False))
    first = errand.run("Zahle 100% der RECHNUNG", session_id=session.id, metadata={"order": 7, "to": {"city": "Köln"}})
    second = errand.run("請求書を払う", session_id=session.id, metadata={"order": "7"})
    one, two, tomorrow = [first["task"]], [second["task"]], (datetime.now(UTC) + timedelta(1)).date()
    assert found(q="rechnung zahle") == found(q="%") == found(status="succeeded") == one
    assert found(metadata='{"to": {"city": "Köln"}}') == found(created_before=second["created_at"]) == one
    assert found(q="請求") == found(created_after=second["created_at"]) == two
    assert found(metadata="order=7") == found(created_before=str(tomorrow)) == two + one
    assert found(q="_") == found(q=uuid.uuid4().hex) == found(verified=True) == []
    assert errand.refused("GET", "/v1/runs?created_after=yesterday")[0] == 422

    after = errand.get("/v1/overview?days=2")
    for outcome in ["succeeded", "failed"]:
        assert sum(day[outcome] for day in after["days"]) == sum(day[outcome] for day in before) + 1
    assert after["now"]["sessions"] == 1

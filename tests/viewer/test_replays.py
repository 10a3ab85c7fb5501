import json
import subprocess

from harness import Errand, act, done
from harness.pages import sign_up


def probe(mp4, folder):
    (path := folder / "replay.mp4").write_bytes(mp4)
    found = subprocess.run(
        ["ffprobe", "-v", "error", "-show_streams", "-of", "json", path], capture_output=True, check=True
    )
    return json.loads(found.stdout)["streams"][0]


def test_a_replay_is_h264_and_served_in_ranges(errand, model, site, tmp_path):
    model.play(act("click", "Submit"), done(evidence=["Thanks"]))
    path = f"/v1/runs/{errand.succeed(url=sign_up(site), viewport={'width': 641, 'height': 481})['id']}/replay.mp4"
    whole = errand.get(path)
    stream = probe(whole, tmp_path)
    assert (stream["codec_name"], stream["pix_fmt"], stream["width"], round(float(stream["duration"]))) == (
        "h264",
        "yuv420p",
        640,
        3,
    )
    part = errand.call("GET", path, headers={"range": "bytes=10-19"})
    assert (part.status_code, part.content, part.headers["content-range"]) == (
        206,
        whole[10:20],
        f"bytes 10-19/{len(whole)}",
    )
    assert errand.call("GET", path, headers={"range": f"bytes={len(whole) + 5}-"}).status_code == 416


def test_a_recording_keeps_what_happened_between_actions(errand, show, tmp_path):
    frames = []
    for record in [False, True]:
        session = show("<h1 id=n>0</h1><script>setInterval(() => n.textContent++, 100)</script>", record=record)
        session.must("wait", ms=2500)
        assert errand.refused("GET", f"{session.path}/replay.mp4")[1] == "still_active"
        session.close()
        frames.append(int(probe(errand.get(f"{session.path}/replay.mp4"), tmp_path)["nb_frames"]))
    assert 1 <= frames[0] < frames[1]


def test_without_ffmpeg_the_endpoint_says_what_is_missing(model, site):
    with Errand(model, PATH="/nowhere") as errand:
        run = errand.succeed(url=sign_up(site))
        assert "install ffmpeg" in errand.refused("GET", f"/v1/runs/{run['id']}/replay.mp4")[2]
        assert errand.get(f"/v1/runs/{run['id']}/steps/1/screenshot")

import io

from PIL import Image

from harness import Response


def test_uploads_also_to_hidden_inputs(show, errand):
    page = show("""<input id=f type=file hidden onchange="files[0].text().then(text => document.title = files[0].name + ' ' + text)">
        <button onclick='f.click()'>Attach</button>""")
    file = errand.ok("POST", f"{page.path}/files", files={"file": ("../../résumé.txt", b"hello")})
    assert (file["name"], file["size"], file["source"]) == ("résumé.txt", 5, "upload")
    page.must("upload", "Attach", file_ids=[file["id"]])
    assert page.js("f.files[0].text()") == "hello"
    page.js("f.value = ''")
    page.must("upload", selector="#f", file_ids=[file["id"]])
    assert page.js("f.files[0].name") == "résumé.txt"
    assert show("<input type=file>").fails("upload", selector="input", file_ids=[file["id"]])[0] == "not_found"


def test_a_file_over_the_limit_is_refused_and_not_kept(errand):
    files = f"{errand.session().path}/files"
    too_large = {"file": ("large.bin", bytes((100 << 20) + 1))}
    assert errand.refused("POST", files, files=too_large)[:2] == (413, "too_large")
    assert errand.get(files)["items"] == []


def test_downloads_are_stored_and_outlive_the_session(show, errand, site):
    site["/report"] = Response(
        b"a,b\n1,2\n", headers={"content-disposition": 'attachment; filename="../../report.csv"'}
    )
    page = show(
        "<a href=/report>Report</a><a href=/report target=_blank>In a tab</a><a download=made.txt href='data:,made'>Made</a>"
    )
    files = [page.must("click", name)["effects"]["downloads"][0] for name in ["Report", "In a tab", "Made"]]
    assert len(page.observe()["tabs"]) == 1 and "/" not in files[0]["name"] and files[0]["name"].endswith("report.csv")
    page.close()
    assert errand.get(f"{page.path}/files")["items"] == files[::-1]
    assert [errand.get(f"{page.path}/files/{file['id']}") for file in files] == [b"a,b\n1,2\n", b"a,b\n1,2\n", b"made"]


def test_screenshots_and_pdf(show, errand):
    page = show(
        "<body style='margin:0'><div style='height:50000px;background:#f00'>Tall</div>",
        viewport={"width": 400, "height": 300},
    )
    sizes = [
        Image.open(io.BytesIO(errand.get(f"{page.path}/screenshot{query}"))).size
        for query in ["", "?full_page=true", ""]
    ]
    assert sizes == [(400, 300), (400, 16_000), (400, 300)]
    assert errand.get(f"{page.path}/pdf").startswith(b"%PDF")


def test_cookies_in_the_usual_exports(errand, site):
    page = errand.session()
    extension = [
        {
            "name": "a",
            "value": "1",
            "domain": "127.0.0.1",
            "hostOnly": True,
            "sameSite": "unspecified",
            "expirationDate": 4e9,
            "storeId": "0",
        }
    ]
    errand.ok("PUT", f"{page.path}/cookies", extension)
    errand.ok(
        "PUT",
        f"{page.path}/cookies",
        content="# Netscape HTTP Cookie File\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tb\t2\r\n",
    )
    for expiry in ["NaN", "1,900,000,000", "2030-01-01"]:
        line = f"127.0.0.1\tFALSE\t/\tFALSE\t{expiry}\tc\t3"
        assert expiry in errand.refused("PUT", f"{page.path}/cookies", content=line)[2]
    page.must("goto", url=site.page("hi"))
    assert site.hits("/")[0].headers["cookie"] == "a=1; b=2"
    assert (
        errand.refused("PUT", f"{page.path}/cookies?replace=true", {"cookies": [{"name": "c", "value": "3"}]})[0] == 422
    )
    assert sorted((c["name"], c["httpOnly"]) for c in errand.get(f"{page.path}/cookies")["cookies"]) == [
        ("a", False),
        ("b", True),
    ]

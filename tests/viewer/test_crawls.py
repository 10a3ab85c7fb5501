from playwright.sync_api import expect


def test_a_crawl_is_started_read_and_downloaded(viewer, audit, site):
    site["/a"] = "<title>&lt;b>Prices</title><p>From 9 € a month"
    viewer.get_by_role("link", name="Crawls").click()
    viewer.get_by_role("button", name="New crawl").click()
    viewer.get_by_label("Address").fill(
        site.page("<title>Home</title><p>See <a href=/a>prices</a> and <a href=/gone>jobs</a>.")
    )
    viewer.get_by_role("button", name="Start").click()
    expect(viewer.get_by_text("3 of 3, 1 failed")).to_be_visible()
    viewer.get_by_role("row").filter(has_text="<b>Prices").get_by_text("Markdown").click()
    expect(viewer.get_by_text("From 9 € a month")).to_be_visible()
    expect(viewer.get_by_text("answered 404")).to_be_visible()
    audit("crawl")
    with viewer.expect_download() as download:
        viewer.get_by_role("link", name="CSV").click()
    assert "From 9 €" in download.value.path().read_text()
    viewer.get_by_role("link", name="Crawls").click()
    expect(viewer.get_by_role("link", name=site.url)).to_be_visible()
    audit("crawls")

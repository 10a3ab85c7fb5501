import re

from harness import ROOT


def test_a_module_uses_only_those_below_it_in_the_map():
    table = (ROOT / "docs/architecture.md").read_text().split("## Map")[1].split("## ")[0]
    order = [name for row in re.findall(r"^\| (`.*?) \|", table, re.M) for name in re.findall(r"`(\w+)`", row)]
    assert sorted(order) == sorted(re.findall(r"mod (\w+);", (ROOT / "src/lib.rs").read_text()))
    for path in (ROOT / "src").rglob("*.rs"):
        module, source = path.relative_to(ROOT / "src").parts[0].removesuffix(".rs"), path.read_text()
        if module in order:
            assert set(re.findall(r"crate::(\w+)", source)) <= set(order[order.index(module) :]), path
            assert "chromiumoxide" not in source or module in ("page", "browser"), path
            assert "sqlx::query" not in source or module == "store", path
            assert "axum" not in source or module in ("api", "viewer", "cli"), path

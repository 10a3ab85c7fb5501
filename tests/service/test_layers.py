"""Holds the imports of the Rust and in-page code to the maps in docs/architecture.md."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

from harness import ROOT

SOURCE = ROOT / "src"
RUST = {
    tuple(part for part in path.relative_to(SOURCE).with_suffix("").parts if part != "mod"): path.read_text()
    for path in SOURCE.rglob("*.rs")
    if path.name not in ("lib.rs", "main.rs")
}


def order_under(heading):
    section = (ROOT / "docs/architecture.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    return [name for row in re.findall(r"^\| (`.*?) \|", section, re.M) for name in re.findall(r"`(\w+)`", row)]


def paths_in(code):
    """Each path that the code spells out or has in a `use`, whose braces are expanded."""
    while (flat := re.sub(r"((?:\w+::)+)\{([^{}]*)\}", expand, code)) != code:
        code = flat
    return [tuple(path.split("::")) for path in re.findall(r"(?<![\w:])\w+(?:::\w+)+", code)]


def expand(group):
    return ", ".join(group[1] + name.strip() for name in group[2].split(",") if name.strip())


def definer(module, path):
    """The module that defines what `path` names inside `module`, or None if that is not ours."""
    starts = {"crate": (), "self": module, "super": module[:-1]}
    if path[0] not in starts and (*module, path[0]) not in RUST:
        return None
    found, rest = (starts[path[0]], path[1:]) if path[0] in starts else (module, path)
    while rest and (*found, rest[0]) in RUST:
        found, rest = (*found, rest[0]), rest[1:]
    passed_on = paths_in(" ".join(re.findall(r"^pub use .*?;", RUST[found], re.M | re.S)))
    return next((definer(found, export) for export in passed_on if rest and export[-1] == rest[0]), found)


def rust_imports():
    imports = {}
    for module, source in RUST.items():
        code = re.sub(
            r"^pub use .*?;|//[^\n]*|pub\(in [\w:]+\)", "", source.split("#[cfg(test)]")[0], flags=re.M | re.S
        )
        imports[module] = {definer(module, path) for path in paths_in(code)} - {None, module}
    return imports


def in_page_imports():
    def name(path):
        return ("injected", *Path(path).resolve().relative_to(SOURCE / "injected").with_suffix("").parts)

    scripts = [path for path in (SOURCE / "injected").rglob("*.js") if path.parent.name != "bundles"]
    return {
        name(path): {name(path.parent / other) for other in re.findall(r'from "(\..*?)";', path.read_text())}
        for path in scripts
    }


def check_order(imports, folder, order):
    depth = len(folder)
    inside = {module for module in imports if module[:depth] == folder and len(module) > depth}
    assert sorted({module[depth] for module in inside}) == sorted(order)
    for module in inside:
        for used in imports[module] & inside:
            assert order.index(module[depth]) <= order.index(used[depth]), f"{module} uses {used}"


def test_a_module_uses_only_those_below_it_in_the_maps():
    imports = rust_imports()
    assert ("page", "engine", "calls") in imports["page", "act", "fill"]
    check_order(imports, (), order_under("Map"))
    check_order(imports, ("page",), order_under("Inside `page`"))
    check_order(in_page_imports(), ("injected",), order_under("Inside `injected`"))


def test_no_files_import_each_other_in_a_circle():
    for imports in [rust_imports(), in_page_imports()]:
        assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_libraries_stay_in_their_layers():
    for module, source in RUST.items():
        assert "chromiumoxide::cdp" not in source or module[0] in ("page", "browser"), module
        assert "sqlx::query" not in source or module[0] == "store", module
        assert "axum" not in source or module[0] in ("api", "viewer", "cli"), module
        assert "tokio" not in source or module[0] != "types" and module[:2] != ("functions", "compile"), module


def test_only_the_executor_acts_on_a_page():
    assert [module for module, source in RUST.items() if "actor.act(" in source] == [("executor", "execute")]

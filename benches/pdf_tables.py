"""How well the tables of PDFs are read, beside pdfplumber. Usage: pdf_tables.py PATH/TO/ICDAR2013/SET"""

import re
import statistics
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise, zip_longest
from pathlib import Path
from xml.etree import ElementTree

import pdfplumber  # type: ignore[import-not-found]

from harness import Errand, Model, Response, Site

Grid = list[list[str]]
Pairs = set[tuple[bool, str, str]]


def bare(text: str | None) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", re.sub(r"</?\w+>", "", text or "")).lower()))


def neighbours(*grids: Grid) -> Pairs:
    """Each two filled cells that follow each other in a row or a column."""
    return {
        (is_row, one, other)
        for grid in grids
        for is_row, lines in [(True, grid), (False, zip_longest(*grid))]
        for line in lines
        for one, other in pairwise(filter(None, map(bare, line)))
        if one != other
    }


def labelled(path: Path) -> Iterator[tuple[str, Grid]]:
    """Each table's page and cells."""
    for region in ElementTree.parse(path.with_name(f"{path.stem}-str.xml")).iter("region"):
        cells = {
            (row, int(cell.attrib["start-col"])): cell.findtext("content", "")
            for cell in region.iter("cell")
            for row in range(int(cell.attrib["start-row"]), int(cell.get("end-row", cell.attrib["start-row"])) + 1)
        }
        rows, columns = (sorted(set(places)) for places in zip(*cells, strict=True))
        yield region.attrib["page"], [[cells.get((row, column), "") for column in columns] for row in rows]


def rejoined(markdown: str) -> str:
    """A heading among a table's rows becomes a row again."""
    parts, header, held = list[str](), None, list[str]()
    for block in markdown.split("\n\n"):
        if block.startswith("### "):
            held.append(f"| {block[4:]} |")
            continue
        lines = block.splitlines()
        if block.startswith("|") and len(lines) > 1:
            goes_on = held and lines[0] == header
            block = "\n".join(([parts.pop()] if goes_on else lines[:2]) + held + lines[2:])
        parts.append(block)
        header, held = lines[0] if block.startswith("|") else None, []
    return "\n\n".join(parts)


def grids_in(markdown: str) -> Iterator[Grid]:
    for table in re.findall(r"(?:^\|.*\n){2,}", rejoined(markdown) + "\n", re.M):
        header, _, *rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in table.splitlines())
        levels = [name.split(" / ") for name in header]
        yield [[own[min(at, len(own) - 1)] for own in levels] for at in range(max(map(len, levels)))] + rows


def report(name: str, read: dict[Path, tuple[Pairs, list[str]]]) -> None:
    precisions, recalls, tables = [], [], Counter[str]()
    for path, (found, doubted) in read.items():
        wanted = neighbours(*(grid for _, grid in labelled(path)))
        precisions.append(len(found & wanted) / max(len(found), 1))
        recalls.append(len(found & wanted) / len(wanted))
        for page, grid in labelled(path):
            body = neighbours(grid[1:]) or neighbours(grid)
            is_right = len(body & found) >= len(body) * 0.9
            tables["right" if is_right else "wrong"] += 1
            tables[f"{'right' if is_right else 'wrong'} and named"] += page in doubted
    f1 = statistics.harmonic_mean([statistics.mean(precisions), statistics.mean(recalls)])
    print(f"{name}: F1 {f1:.3f} on {len(read)} files, tables {dict(sorted(tables.items()))}")


def main() -> None:
    paths, own, peer = sorted(Path(sys.argv[1]).glob("*.pdf")), {}, dict[Path, tuple[Pairs, list[str]]]()
    with closing(Site()) as site, closing(Model()) as model, Errand(model) as errand:
        for path in paths:
            site[f"/{path.name}"] = Response(path.read_bytes(), headers={"content-type": "application/pdf"})
            answer = errand.post("/v1/scrape", url=f"{site.url}/{path.name}")
            own[path] = neighbours(*grids_in(answer["markdown"])), re.findall(r"\d+", " ".join(answer["missing"]))
            with pdfplumber.open(path) as pdf:
                peer[path] = neighbours(*(grid for page in pdf.pages for grid in page.extract_tables())), []
    report("Errand", own)
    report(f"pdfplumber {pdfplumber.__version__}", peer)


if __name__ == "__main__":
    main()

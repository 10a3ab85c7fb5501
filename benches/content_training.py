"""Makes src/content/main_content.json from WCXB's development split. Usage: content_training.py PATH/TO/WCXB/dev

Each page's clean HTML is kept in .cache, so that only the first run needs a browser.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import lightgbm  # type: ignore[import-not-found]
import numpy as np

from content_pages import f1, pages_of, scrape_all, words
from harness import ROOT

CACHE, BINARY = ROOT / ".cache/content/pages.json", os.environ.get("ERRAND_BIN", ROOT / "target/debug/errand")
SETTINGS = {
    "objective": "cross_entropy",
    "num_leaves": 40,
    "learning_rate": 0.06,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 150,
    "lambda_l2": 20,
    "max_bin": 63,
    "verbose": -1,
    "seed": 1,
}
FOLDS, TREES = 3, 260


def features(cleaned: list[list[str]]) -> list[Any]:
    lines = "".join(json.dumps(page) + "\n" for page in cleaned)
    printed = subprocess.run([BINARY, "content-features"], input=lines.encode(), capture_output=True, check=True).stdout
    return [(blocks, np.array(rows, dtype=np.float32)) for blocks, rows in map(json.loads, printed.splitlines())]


def labels(blocks: list[Any], content: str) -> list[float]:
    """The share of a block's runs of three words that the content has. A shorter block must be a line of it."""
    wanted, lines = words(content), {tuple(words(line)) for line in content.splitlines()}
    runs = {tuple(wanted[at : at + size]) for size in (1, 2, 3) for at in range(len(wanted))}
    shares = []
    for own in (words(text) for text, _ in blocks):
        some = [tuple(own[at : at + 3]) in runs for at in range(len(own) - 2)]
        shares.append(
            sum(some) / len(some) if some else 1.0 if own and tuple(own) in lines else -float(tuple(own) in runs)
        )
    # A word or two that are only part of a line count if the blocks beside them do.
    return [max(0.0, *shares[max(at - 1, 0) : at + 2]) if share < 0 else share for at, share in enumerate(shares)]


def kept(blocks: list[Any], chances: Any) -> str:
    sizes, order = np.array([size for _, size in blocks]), np.argsort(-chances)
    best = np.argmax(np.cumsum((chances * sizes)[order]) / (np.cumsum(sizes[order]) + (chances * sizes).sum()))
    return " ".join(blocks[at][0] for at in order[: best + 1])


def as_json(node: dict[str, Any]) -> Any:
    if "leaf_value" in node:
        return round(node["leaf_value"], 4)
    return [
        node["split_feature"],
        float(f"{node['threshold']:.5g}"),
        as_json(node["left_child"]),
        as_json(node["right_child"]),
    ]


pages = list(pages_of(Path(sys.argv[1])))
if not CACHE.exists():
    CACHE.write_text(
        json.dumps(
            scrape_all(pages, lambda answer: [answer.get("html", ""), answer.get("title", "")], formats=["html"])
        )
    )
measured = features(json.loads(CACHE.read_text()))
usable = [at for at, (blocks, _) in enumerate(measured) if blocks]
targets = {at: np.array(labels(measured[at][0], pages[at].content)) for at in usable}


def train(some: list[int]) -> Any:
    # Each page counts alike, as in the measure, and a block by its size.
    sizes = [np.array([size for _, size in measured[at][0]]) + 10 for at in some]
    weights = [100 * size / (size @ targets[at] + 0.25 * size.sum()) for size, at in zip(sizes, some, strict=True)]
    rows, wanted = np.vstack([measured[at][1] for at in some]), np.concatenate([targets[at] for at in some])
    return lightgbm.train(SETTINGS, lightgbm.Dataset(rows, wanted, weight=np.concatenate(weights)), TREES)


trees = [as_json(tree["tree_structure"]) for tree in train(usable).dump_model()["tree_info"]]
(ROOT / "src/content/main_content.json").write_text(json.dumps(trees, separators=(",", ":")) + "\n")
texts: dict[int, str] = {}
for fold in range(FOLDS):
    model = train([at for at in usable if at % FOLDS != fold])
    texts |= {at: kept(measured[at][0], model.predict(measured[at][1])) for at in usable if at % FOLDS == fold}
scores = [f1(texts.get(at, ""), page.content) for at, page in enumerate(pages)]
print(f"Cross-validated F1: {np.mean(scores):.3f}")
for kind in sorted({page.kind for page in pages}):
    print(f"{kind}: {np.mean([score for score, page in zip(scores, pages, strict=True) if page.kind == kind]):.3f}")

"""Word F1 of the main content, beside trafilatura's. Usage: content.py PATH/TO/WCXB/SPLIT"""

import re
import statistics
import sys
from pathlib import Path

import trafilatura  # type: ignore[import-not-found]

from content_pages import f1, pages_of, scrape_all

# Pictures and the addresses of links are no words of the content.
MARKUP = re.compile(r"!\[(?:\\.|[^\]\\])*\]\([^)]*\)|\]\((?:\\.|[^)\\])*\)|<br>")

pages = list(pages_of(Path(sys.argv[1])))
found = {
    "Errand": scrape_all(pages, lambda answer: MARKUP.sub(" ", answer.get("markdown", "")), only_main_content=True),
    f"trafilatura {trafilatura.__version__}": [trafilatura.extract(page.html) or "" for page in pages],
}
kinds = ["all", *sorted({page.kind for page in pages})]
print(f"| {len(pages)} pages | {' | '.join(kinds)} |\n|{'---|' * (len(kinds) + 1)}")
for name, texts in found.items():
    scores = [(page.kind, f1(text, page.content)) for page, text in zip(pages, texts, strict=True)]
    means = [statistics.mean(score for own, score in scores if kind in ("all", own)) for kind in kinds]
    print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in means)} |")

"""Errand and its peers in one run: medians, spread and ratios, and the chart in docs/. Name tools to measure only those."""

import sys
from contextlib import closing
from statistics import median

import peers
from harness import ROOT
from measuring import serve_pages
from own_figures import page_figures, run_figures

# A machine's speed drifts, so the two tools that most targets compare take turns.
SERIES = [
    *[("Errand", page_figures), ("Playwright", peers.playwright)] * 3,
    ("agent-browser", peers.agent_browser),
    ("browser-use", peers.browser_use),
    ("Errand", run_figures),
    ("bare Chromium", peers.bare_chromium),
]
TOOLS = list(dict(SERIES))
# The work, our figure, the peers' figure, and the target as a share of one peer's.
ROWS: list[tuple[str, str, str, str | None, float | None]] = [
    ("New session from the warm pool, to a loaded form (ms)", "start", "start", "Playwright", 0.3),
    ("The same with the pool empty (ms)", "cold start", "start", "Playwright", 1.0),
    ("Default observation, medium page (ms)", "observe medium", "observe medium", "Playwright", 0.25),
    ("Default observation, huge page (ms)", "observe huge", "observe huge", "Playwright", 0.05),
    ("Whole-page observation, huge page (ms)", "observe whole", "observe huge", "Playwright", 0.33),
    ("Click, settle and observe (ms)", "click", "click", "Playwright", 1.0),
    ("Five-step form run, instant model (ms)", "run", "run", "browser-use", 0.2),
    ("Characters sent to the model per step", "characters", "characters", "browser-use", 0.2),
    ("Service memory after the huge page (MiB)", "memory", "memory", None, None),
    ("Memory per extra session (MiB)", "session memory", "session memory", "bare Chromium", 1.15),
    *(
        (f"Runs per minute, {count} at a time", f"rate {count}", f"rate {count}", "browser-use", None)
        for count in [1, 4, 16]
    ),
    ("The form run with its own session (ms)", "run with session", "", None, None),
    ("Its function's replay (ms)", "replay", "", None, None),
    ("Default observation, ten times the huge page (ms)", "observe ten times huge", "", None, None),
    ("Service memory after that (MiB)", "memory ten times huge", "", None, None),
]
CHARTED = [0, 2, 3, 5, 6, 7]
Results = dict[str, peers.Figures]


def values(results: Results, ours: str, theirs: str) -> dict[str, list[float]]:
    return {tool: found for tool in TOOLS if (found := results.get(tool, {}).get(ours if tool == "Errand" else theirs))}


def spread(figures: list[float]) -> str:
    return f"{median(figures):,.0f}" + (f" [{min(figures):,.0f}–{max(figures):,.0f}]" if figures[1:] else "")


def table(results: Results) -> str:
    lines = [f"| Work | {' | '.join(TOOLS)} | Ratio | Target |", "|---" * (len(TOOLS) + 3) + "|"]
    for work, ours, theirs, peer, target in ROWS:
        found = values(results, ours, theirs)
        cells = [spread(found[tool]) if tool in found else "" for tool in TOOLS]
        ratio = median(found["Errand"]) / median(found[peer]) if "Errand" in found and peer in found else None
        verdict = f"{target}, {'met' if ratio <= target else 'missed'}" if ratio and target else ""
        lines.append(f"| {work} | {' | '.join(cells)} | {f'{ratio:.2f} × {peer}' if ratio else ''} | {verdict} |")
    return "\n".join(lines)


def chart(results: Results) -> str:
    shapes = []
    for place, row in enumerate(CHARTED):
        work, ours, theirs, *_ = ROWS[row]
        medians, left, top = (
            {tool: median(figures) for tool, figures in values(results, ours, theirs).items()},
            20 + place % 2 * 430,
            30 + place // 2 * 130,
        )
        shapes.append(f'<text x="{left}" y="{top}" font-weight="600">{work}</text>')
        for line, (tool, value) in enumerate(medians.items(), 1):
            y, width = top + line * 22, max(2, 240 * value / max(medians.values()))
            shapes.append(
                f'<text x="{left}" y="{y}">{tool}</text><text x="{left + 106 + width:.0f}" y="{y}">{value:,.0f}</text>'
            )
            shapes.append(
                f'<rect x="{left + 100}" y="{y - 12}" width="{width:.0f}" height="15" rx="2" fill="{"#0f6b62" if tool == "Errand" else "#b4bdba"}"/>'
            )
    frame = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 870 360" font-family="sans-serif" font-size="13" fill="#18211f">'
    return "\n".join(
        [
            frame,
            "<title>Medians; shorter is better</title>",
            '<rect width="870" height="360" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def main() -> None:
    results: Results = {}
    with closing(serve_pages()) as site:
        for tool, measure in SERIES:
            if tool in (sys.argv[1:] or TOOLS):
                print(f"Measuring {tool}…", file=sys.stderr)
                for name, figures in measure(site).items():
                    results.setdefault(tool, {}).setdefault(name, []).extend(figures)
    print(table(results))
    if list(results) == TOOLS:
        (ROOT / "docs/benchmark.svg").write_text(chart(results))


if __name__ == "__main__":
    main()

"""Writes the stored figures of every workload into docs/benchmarks.md and its chart."""

import sys
from pathlib import Path

from bench import chart, report, results
from bench.declarations import ROOT
from bench.workloads import workloads

PAGE = ROOT / "docs/benchmarks.md"
CHART = PAGE.with_suffix(".svg")
START, END = "<!-- Written by `make bench-docs`, down to the next comment. -->", "<!-- End of the figures. -->"


def main() -> None:
    stored = {workload.name: results.load(workload.name) for workload in workloads(Path(), quick=False)}
    outcomes = [outcome for outcome in stored.values() if outcome and outcome.peers]
    if not outcomes:
        sys.exit("error: there are no checked figures; run 'make bench' first")
    parts = [f"![Warm speed against the fastest peer of each workload]({CHART.name})", report.markdown(outcomes)]
    if missing := [name for name, outcome in stored.items() if not (outcome and outcome.peers)]:
        parts.append(f"No checked figures for: {', '.join(missing)}.")
        print(parts[-1], file=sys.stderr)

    before, rest = PAGE.read_text().split(START)
    _, after = rest.split(END)
    PAGE.write_text("\n\n".join([before + START, *parts, END + after]))
    CHART.write_text(chart.svg(outcomes))


if __name__ == "__main__":
    main()

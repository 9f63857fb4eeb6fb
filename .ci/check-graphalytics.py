#!/usr/bin/env python3
"""Runs examples/graphalytics on the validation graphs of LDBC Graphalytics, and compares the 24 expected outputs.

usage: check-graphalytics.py TL FOLDER [ARGUMENTS FOR tl run]
"""

import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "examples" / "graphalytics"

Rows = list[list[str]]


@dataclass
class Algorithm:
    program: str
    folder: str
    relative: float = 0.0
    absolute: float = 0.0
    # For the graphs dir, undir, example-directed and example-undirected.
    sources: tuple[int, ...] = ()
    sweeps: tuple[int, ...] = ()


ALGORITHMS = [
    Algorithm("bfs", "bfs", sources=(1, 1, 1, 2)),
    Algorithm("sssp", "sssp", relative=1e-4, sources=(1, 1, 1, 2)),
    Algorithm("wcc", "wcc"),
    Algorithm("pagerank", "pr", relative=1e-4, sweeps=(14, 26, 2, 2)),
    Algorithm("lcc", "lcc", absolute=1e-6),
    Algorithm("cdlp", "cdlp", sweeps=(5, 5, 2, 2)),
]


def split(text: str) -> Rows:
    return [line.split() for line in text.splitlines() if line.strip() and not line.startswith("#")]


def graphs(data: Path, folder: str) -> Iterator[tuple[Path, Path]]:
    """Each graph's files without their extension, and its expected output."""
    for name in ("dir", "undir"):
        yield data / folder / f"{name}-input", data / folder / f"{name}-output"
    for name in ("example-directed", "example-undirected"):
        stem = name if folder == "sssp" else f"{name}-input"
        yield data / "example" / stem, data / "example" / f"{name}-{folder.upper()}"


def relations(stem: Path) -> dict[str, Rows]:
    """The vertices and edges of an adjacency list, or of a pair of .v and .e files."""
    if stem.exists():
        lists = split(stem.read_text())
        edges = [[source, target] for source, *targets in lists for target in targets]
        return {"Vertex": [[vertex] for row in lists for vertex in row], "Edge": edges}
    edges = split(stem.with_suffix(".e").read_text())
    reverse = [[target, source, length] for source, target, length in edges if "undir" in stem.name]
    return {"Vertex": split(stem.with_suffix(".v").read_text()), "Edge": edges + reverse}


def agrees(algorithm: Algorithm, got: str, want: str) -> bool:
    if not algorithm.relative and not algorithm.absolute:
        return got == want
    return math.isclose(float(got), float(want), rel_tol=algorithm.relative, abs_tol=algorithm.absolute)


def fault(command: list[str], algorithm: Algorithm, inputs: dict[str, Rows], expected: Path) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in inputs.items():
            Path(folder, f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
        run = subprocess.run([*command, "-F", folder], capture_output=True, text=True, timeout=120)
    if run.returncode != 0:
        return run.stderr.strip()
    got, want = ({row[0]: row[1] for row in split(text)} for text in (run.stdout, expected.read_text()))
    if got.keys() != want.keys():
        return f"the vertices {sorted(got.keys() ^ want.keys())} are on one side only"
    wrong = [vertex for vertex in want if not agrees(algorithm, got[vertex], want[vertex])]
    return "; ".join(f"{vertex} has {got[vertex]}, not {want[vertex]}" for vertex in wrong) or None


def main() -> int:
    tl, data, *extra = sys.argv[1:]
    outcomes = []
    for algorithm in ALGORITHMS:
        for number, (stem, expected) in enumerate(graphs(Path(data), algorithm.folder)):
            command = [tl, "run", str(PROGRAMS / f"{algorithm.program}.tl"), *extra]
            command += ["--iterations", str(algorithm.sweeps[number])] if algorithm.sweeps else []
            source = {"Source": [[str(algorithm.sources[number])]]} if algorithm.sources else {}
            outcomes.append(fault(command, algorithm, relations(stem) | source, expected))
            if outcomes[-1]:
                print(f"{expected}: {outcomes[-1]}", flush=True)
    print(f"{outcomes.count(None)} of {len(outcomes)} expected outputs reproduced")
    return int(any(outcomes))


if __name__ == "__main__":
    sys.exit(main())

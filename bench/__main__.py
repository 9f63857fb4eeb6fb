"""The benchmark's command line."""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from bench import report, results
from bench.declarations import ROOT, Workload
from bench.inputs import MissingData
from bench.measure import Settings, measure
from bench.supervisor import Caps
from bench.workloads import workloads


def names(text: str) -> list[str]:
    return [name for name in text.split(",") if name]


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench", description="Times tl beside its peers.")
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder that holds graphs/NAME.tsv.gz")
    add("--only", type=names, default=[], help="the workloads to run, by name or half of a name (default: all)")
    add("--peers", type=names, default=[], help="the peers to run, or 'none' (default: all)")
    add("--list", action="store_true", help="print the workloads and run nothing")
    add("--quick", action="store_true", help="use tiny inputs: this checks the answers, and its times mean little")
    add("--tl", type=Path, default=ROOT / "target/release/tl", help="the command to measure")
    add("--no-tl", dest="tl", action="store_const", const=None, help="run the peers alone")
    add("--tl-options", type=shlex.split, default=[], help="more arguments for it, as in --tl-options=--no-optimize")
    add("--seconds", type=float, default=120, help="the time cap of one process (default: %(default)s)")
    add("--patience", type=float, default=15, help="the time cap of a peer that has lost to another (%(default)s)")
    add("--gibibytes", type=float, default=round(results.physical_gibibytes() / 2), help="the memory cap (%(default)s)")
    return parser


def chosen_workloads(arguments: argparse.Namespace) -> list[Workload]:
    """The workloads asked for, each with the peers asked for."""
    known = workloads(arguments.data, arguments.quick)
    for word in arguments.only:
        if not any(workload.is_called(word) for workload in known):
            parser().error(f"no workload is called '{word}'; --list shows them")
    peers = {name.lower() for name in arguments.peers}
    for word in peers - {"none", *(peer.name.lower() for workload in known for peer in workload.peers)}:
        parser().error(f"no peer is called '{word}'; --list shows them")

    chosen = [
        replace(workload, peers=tuple(peer for peer in workload.peers if not peers or peer.name.lower() in peers))
        for workload in known
        if not arguments.only or any(map(workload.is_called, arguments.only))
    ]
    return [workload for workload in chosen if workload.peers or arguments.only or "none" in peers]


def main() -> int:
    arguments = parser().parse_args()
    chosen = chosen_workloads(arguments)
    if arguments.list:
        for workload in chosen:
            print(f"{workload.name:34}{', '.join(peer.name for peer in workload.peers)}")
        return 0

    caps = Caps(arguments.seconds, arguments.gibibytes)
    settings = Settings(arguments.tl, arguments.tl_options, caps, arguments.patience)
    fit_to_publish = arguments.tl and not (arguments.quick or arguments.peers or arguments.tl_options)
    outcomes, notes = [], []
    for workload in chosen:
        try:
            outcome = measure(workload, settings)
        except MissingData as missing:
            notes.append(f"Left out {workload.name}: {missing}")
            continue
        outcomes.append(outcome)
        notes += [f"FAILED {workload.name}: {fault}" for fault in outcome.faults]
        if fit_to_publish:
            results.store(outcome)

    if outcomes:
        print(report.markdown(outcomes), end="\n\n")
    if arguments.quick:
        notes.append("The inputs were tiny, so the figures say nothing about the goals.")
    agreed, failed = sum(each.agreed for each in outcomes), sum(bool(each.faults) for each in outcomes)
    unchecked = len(outcomes) - agreed - failed
    print(*notes, f"Answers: {agreed} agree, {failed} failed, {unchecked} had nothing to be compared with.", sep="\n")
    return int(failed > 0 or not outcomes)


if __name__ == "__main__":
    sys.exit(main())

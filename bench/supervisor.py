"""Runs a command under a time cap and a memory cap, and reports what it used.

The supervising happens in a small process of its own, because Linux starts a child's peak memory at
its parent's, and the parent here holds whole inputs and answers.

A command can end its measurement early: it prints the line "measured" and waits for its standard input
to close. What it does after that is neither timed nor capped.
"""

import json
import os
import re
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# Each of these would keep an engine from all cores or from the processor's best kernels.
HANDICAPS = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"}


class Caps(NamedTuple):
    seconds: float
    gibibytes: float


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


class CapReached(Exception):
    """The command was stopped; the message names the cap."""


class CommandFailed(Exception):
    """The command failed by itself; the message holds its standard error."""


def run(command: Sequence[str | Path], caps: Caps) -> Usage:
    """Runs `command` to its end, and discards its standard output."""
    supervisor = subprocess.run(
        [sys.executable, "-I", "-S", __file__, *map(str, caps), *command],
        env={name: value for name, value in os.environ.items() if name not in HANDICAPS},
        capture_output=True,
        text=True,
    )
    if supervisor.returncode != 0:
        raise CommandFailed(supervisor.stderr.strip())
    report = json.loads(supervisor.stdout)
    if report["cap"]:
        raise CapReached(report["cap"])
    if report["status"] != 0:
        raise CommandFailed(f"exit status {report['status']}\n{supervisor.stderr.strip()}")
    return Usage(report["seconds"], report["peak_bytes"])


def peak_so_far(process: int) -> int:
    """In bytes, and zero for a process that has ended."""
    try:
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return int(peak[1]) * 1024 if peak else 0


def supervise(command: list[str], caps: Caps) -> dict[str, object]:
    """Watches resident memory, since XLA reserves far more address space than it ever touches."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    measured = threading.Event()
    cap = None

    def watch() -> None:
        nonlocal cap
        while cap is None:
            if measured.wait(0.1):
                return
            if time.perf_counter() - start > caps.seconds:
                cap = f"over {caps.seconds:g} s"
            elif peak_so_far(child.pid) > caps.gibibytes * 2**30:
                cap = f"over {caps.gibibytes:g} GiB"
        child.kill()

    threading.Thread(target=watch, daemon=True).start()
    if b"measured\n" in (child.stdout or ()):
        peak_bytes = peak_so_far(child.pid)
    else:
        child.wait()
        peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    seconds = time.perf_counter() - start
    measured.set()
    child.communicate()
    return {"status": child.returncode, "cap": cap, "seconds": seconds, "peak_bytes": peak_bytes}


if __name__ == "__main__":
    try:
        print(json.dumps(supervise(sys.argv[3:], Caps(float(sys.argv[1]), float(sys.argv[2])))))
    except OSError as error:
        sys.exit(str(error))

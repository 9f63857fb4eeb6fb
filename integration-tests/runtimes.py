"""Runs a StableHLO module's `@main` on runtimes that are not ours."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from commands import ROOT, run
from compiled import load

Array = np.ndarray[Any, Any]


def run_in_jax(text: str, arguments: Sequence[Array]) -> list[Array]:
    return [np.asarray(result) for result in load(text)(*arguments)]


def run_in_iree(text: str, arguments: Sequence[Array], results: int, folder: Path) -> list[Array]:
    tools = Path(sys.executable).parent
    page = (ROOT / "docs/runtimes.md").read_text()
    flags = re.findall(r"--iree-\S+", page)
    # These only save time.
    flags += ["--iree-llvmcpu-disable-distribution", "--iree-llvmcpu-debug-symbols=false"]
    run(tools / "iree-compile", "-", *flags, "-o", "main.vmfb", stdin=text, cwd=folder)

    for at, argument in enumerate(arguments):
        np.save(folder / f"in{at}.npy", argument)
    files = [f"--input=@in{at}.npy" for at in range(len(arguments))] + [
        f"--output=@out{at}.npy" for at in range(results)
    ]
    device = re.findall(r"--device=\S+", page)
    run(tools / "iree-run-module", "--module=main.vmfb", "--function=main", *device, *files, cwd=folder)
    return [np.load(folder / f"out{at}.npy") for at in range(results)]

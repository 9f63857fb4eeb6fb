"""The build under test, and a way to run programs."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).parent.parent
BUILD = ROOT / "target/debug"
# `scripts/with-llvm` sets it.
MLIR_OPT = Path(os.environ["LLVM_BINDIR"]) / "mlir-opt"


def run(
    *command: str | Path,
    status: int | None = 0,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Runs a command, which must exit with `status`; with None it must only not die by a signal."""
    done = subprocess.run(command, input=stdin, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode >= 0 if status is None else done.returncode == status, done.stdout + done.stderr
    return done


def load_plugin(plugin: Path) -> list[str]:
    """The flags that load both halves of a plugin."""
    return [f"--load-dialect-plugin={plugin}", f"--load-pass-plugin={plugin}"]

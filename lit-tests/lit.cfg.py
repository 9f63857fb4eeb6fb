"""Configures lit. `scripts/lit` passes the folders as parameters."""

import os
from pathlib import Path

import lit.formats

tools, llvm, python, output = (lit_config.params[name] for name in ("tools", "llvm", "python", "output"))
here = Path(__file__).parent

config.name = "tl"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(here)
config.test_exec_root = output

config.environment["PATH"] = os.pathsep.join([tools, llvm, config.environment["PATH"]])
config.environment.update(
    {name: os.environ[name] for name in ("HOME", "XDG_DATA_HOME", "TL_PJRT_PLUGIN") if name in os.environ}
)
config.environment["TL_CACHE_DIR"] = str(Path(output, "cache"))

config.substitutions += [
    ("%plugin", f"'{tools}/libtl_plugin.so'"),
    # Passes a lowered module through if the real StableHLO verifier accepts it.
    ("%judge", f"'{python}' '{here / 'judge.py'}'"),
]

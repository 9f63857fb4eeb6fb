"""A sharded module runs on the devices of two processes, which meet on loopback under `jax.distributed`."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from commands import BUILD, ROOT, run
from scipy.sparse.csgraph import shortest_path

PROGRAM = """
Path(x, y) <- Edge(x, y).
Path(x, z) <- Path(x, y), Edge(y, z).
Best[f] max= Feature[x, f].
Reached[x, f] = Path(x, y) Feature[y, f].
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def test_two_processes_share_a_closure_and_a_fold(tmp_path: Path) -> None:
    random = np.random.default_rng(0)
    edge, feature = random.random((96, 96)) < 0.015, random.integers(-9, 0, (96, 5)).astype(np.float32)
    np.save(tmp_path / "Edge.npy", edge)
    np.save(tmp_path / "Feature.npy", feature)
    (tmp_path / "program.tl").write_text(PROGRAM)
    run(BUILD / "tl", "compile", "program.tl", "-F", ".", "--shard", "x=4", "-o", "sharded.mlir", cwd=tmp_path)

    command: list[str | Path] = [sys.executable, ROOT / "examples/jax/distributed.py", "sharded.mlir", ".", "out"]
    command += [f"--coordinator=127.0.0.1:{free_port()}", "--processes=2", "--cpu-devices=2"]
    # gRPC would take a proxy even to loopback.
    env = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()} | {"JAX_PLATFORMS": "cpu"}
    with ThreadPoolExecutor(2) as pool:
        processes = list(pool.map(lambda number: run(*command, f"--process={number}", cwd=tmp_path, env=env), [0, 1]))

    path = edge @ np.isfinite(shortest_path(edge))
    for name, expected in {"Path": path, "Best": feature.max(axis=0), "Reached": path @ feature}.items():
        np.testing.assert_array_equal(np.load(tmp_path / f"out/{name}.npy"), expected, strict=True)
    for process in processes:
        assert f"Path: this process holds {96 * 48} of {96 * 96} cells" in process.stdout

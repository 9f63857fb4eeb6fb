"""Runs a sharded module of `tl compile` on the devices of several processes, under `jax.distributed`.

Start it once for each process, on one machine or on many. Each reads its own parts of the inputs,
`NAME.npy` in one folder, and the first saves the results in another.
"""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.extend.backend import get_backend, get_compile_options
from jax.extend.mlir import ir
from jax.interpreters import mlir
from jax.sharding import Mesh, NamedSharding, PartitionSpec


def mesh_of(module: Any) -> Mesh:
    """The module's `tl.mesh`, over the devices of all processes."""
    sizes = {axis.name: axis.attr.value for axis in module.operation.attributes["tl.mesh"]}
    if math.prod(sizes.values()) != jax.device_count():
        sys.exit(f"the module's mesh is {sizes}, but the processes have {jax.device_count()} devices")
    return Mesh(np.reshape(jax.devices(), list(sizes.values())), tuple(sizes))


def sharding_of(tensor: Any, attributes: Any, mesh: Mesh) -> NamedSharding:
    """A port's `tl.split`. An axis that does not divide is passed whole."""
    indices = [index.value for index in attributes["tl.split"]] if "tl.split" in attributes else []
    axes = zip(indices, tensor.shape, strict=False)
    return NamedSharding(mesh, PartitionSpec(*(i if i and size % mesh.shape[i] == 0 else None for i, size in axes)))


def run(text: str, inputs: Path) -> dict[str, Any]:
    """The results by name, each still spread over the processes."""
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        main: Any = ir.SymbolTable(module.operation)["main"]
        mesh, arguments = mesh_of(module), []
        for tensor, attributes in zip(main.type.inputs, main.arg_attrs if main.type.inputs else [], strict=True):
            array = np.load(inputs / f"{attributes['tl.name'].value}.npy", mmap_mode="r")
            arguments.append(
                jax.make_array_from_callback(array.shape, sharding_of(tensor, attributes, mesh), array.__getitem__)
            )

        options = get_compile_options(1, mesh.size, np.reshape(mesh.device_ids, (1, -1)))
        options.executable_build_options.use_spmd_partitioning = True
        options.executable_build_options.use_shardy_partitioner = True
        executable = get_backend().compile_and_load(text, list(mesh.devices.flat), options)
        all_parts = executable.execute_sharded(arguments).disassemble_into_single_device_arrays()

        results = {}
        for tensor, attributes, parts in zip(main.type.results, main.result_attrs, all_parts, strict=True):
            if "tl.check" not in attributes:
                sharding = sharding_of(tensor, attributes, mesh)
                name = attributes["tl.name"].value
                results[name] = jax.make_array_from_single_device_arrays(tuple(tensor.shape), sharding, parts)
            elif not parts[0]:
                sys.exit(attributes["tl.check"].value)
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--coordinator", required=True, metavar="HOST:PORT", help="where process 0 listens")
    parser.add_argument("--processes", required=True, type=int)
    parser.add_argument("--process", required=True, type=int, help="the number of this one, from 0")
    parser.add_argument("--cpu-devices", type=int, default=1, help="how many this process has, if it has no GPU")
    flags = parser.parse_args()

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_num_cpu_devices", flags.cpu_devices)
    jax.distributed.initialize(
        flags.coordinator,
        flags.processes,
        flags.process,
        coordinator_bind_address=flags.coordinator,
        cluster_detection_method="deactivate",
    )
    for name, result in run(flags.module.read_text(), flags.inputs).items():
        held = sum(part.data.size for part in result.addressable_shards)
        print(f"{name}: this process holds {held} of {result.size} cells")
        whole = multihost_utils.process_allgather(result, tiled=True)
        if flags.process == 0:
            flags.results.mkdir(parents=True, exist_ok=True)
            np.save(flags.results / f"{name}.npy", whole)


if __name__ == "__main__":
    main()

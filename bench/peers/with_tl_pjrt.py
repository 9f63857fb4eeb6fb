"""tl-pjrt on the very program that tl runs: jitted, with its inputs already on the device."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import tl_pjrt

from bench.answers import Array
from bench.peers import Job, Task, renumber


def compiled(task: Task, evaluate: Callable[..., Any], program: object, arrays: dict[str, Array]) -> Callable[[], Any]:
    device = jax.devices()[0]
    with task.preparing():
        arguments = jax.block_until_ready(jax.device_put(arrays, device))
    executable = jax.jit(lambda given: evaluate(program, given)[task.result]).lower(arguments).compile()
    return lambda: executable(arguments).block_until_ready()


def rules(task: Task) -> Job:
    program = tl_pjrt.parse(task.program())
    with task.preparing():
        ids, relations = renumber(*map(task.rows, program.base))
        matrices = {name: np.zeros((len(ids), len(ids)), np.float32) for name in program.base}
        for matrix, rows in zip(matrices.values(), relations, strict=True):
            matrix[tuple(rows.T)] = 1
    return Job(compiled(task, tl_pjrt.forward_chain, program, matrices), lambda truth: ids[np.argwhere(truth)])


def equations(task: Task) -> Job:
    with task.preparing():
        arrays = task.arrays()
    return Job(compiled(task, tl_pjrt.evaluate, tl_pjrt.parse(task.program()), arrays))

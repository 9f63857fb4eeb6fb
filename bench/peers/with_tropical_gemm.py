"""tropical-gemm, a SIMD library for tropical matrix products."""

import tropical_gemm

from bench.peers import Job, Task


def min_plus_product(task: Task) -> Job:
    with task.preparing():
        arrays = task.arrays()
    return Job(lambda: tropical_gemm.minplus_matmul_2d(arrays["A"], arrays["B"]))

"""The recipe of docs/runtimes.md: a compiled program and its gradient, inside `jax.jit`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import BUILD, ROOT, run
from compiled import differentiable

RANDOM = np.random.default_rng(7)
W, X = RANDOM.uniform(-0.2, 0.2, (4, 4)).astype(np.float32), RANDOM.random(4, np.float32)


@pytest.fixture(scope="module")
def energy(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Any]:
    folder = tmp_path_factory.mktemp("shapes")
    np.save(folder / "W", np.ones_like(W))
    np.save(folder / "X", np.ones_like(X))
    program = ROOT / "examples/jax/equilibrium.tl"
    return differentiable(run(BUILD / "tl", "compile", program, "-F", folder, "--grad=Energy", "--wrt=W,X").stdout)


def unrolled(W: Any, X: Any) -> Any:
    state = jax.lax.fori_loop(0, 100, lambda _, state: jnp.tanh(W @ state + X), jnp.zeros(4))
    return state @ state


def test_the_gradient_is_that_of_jax_alone(energy: Callable[..., Any]) -> None:
    def step(energy: Callable[..., Any]) -> Any:
        return jax.jit(jax.value_and_grad(lambda w, x: jnp.log(energy(W=w, X=jnp.sin(x))), (0, 1)))(W, X)

    for ours, theirs in zip(jax.tree.leaves(step(energy)), jax.tree.leaves(step(unrolled)), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)


def test_a_recursion_that_does_not_settle_gives_nan(energy: Callable[..., Any]) -> None:
    assert np.isnan(jax.jit(energy)(W=-5 * np.eye(4, dtype=np.float32), X=X))


def test_the_value_is_the_one_that_was_differentiated(tmp_path: Path) -> None:
    (tmp_path / "p.tl").write_text("A = X[i] X[i]. B = 5 X[i]. @output A, B.")
    np.save(tmp_path / "X", X)

    def compiled(*flags: str) -> str:
        return run(BUILD / "tl", "compile", "p.tl", "-F.", *flags, cwd=tmp_path).stdout

    value, gradient = jax.value_and_grad(lambda x: differentiable(compiled("--grad=B", "--wrt=X"))(X=x))(X)
    np.testing.assert_allclose([value, *gradient], [5 * X.sum(), 5, 5, 5, 5], rtol=1e-6)
    with pytest.raises(ValueError, match="--grad"):
        differentiable(compiled())

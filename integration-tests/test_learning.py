"""The examples of message passing and the steps of `tl train`, against independent JAX code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import BUILD, ROOT, run
from numpy.testing import assert_allclose

TL = BUILD / "tl"
Model = Callable[..., tuple[jax.Array, jax.Array]]

X = [[1, 2], [0, -1], [3, 0.5], [-2, 1]]
W = [[1, -1, 0.5], [0.5, 2, -1]]


def matrix(sources: list[int], targets: list[int], weights: jax.Array, nodes: int) -> jax.Array:
    return jnp.zeros((nodes, nodes)).at[np.array(targets), np.array(sources)].add(weights)


def aggregation(weight: jax.Array, x: jax.Array, w: jax.Array) -> tuple[jax.Array, jax.Array]:
    y = jnp.tanh((jnp.eye(4) + matrix([0, 0, 1, 2, 3, 2], [1, 1, 2, 0, 0, 3], weight, 4)) @ x @ w)
    return jnp.sum(y**2), y


def diffusion(conductivity: jax.Array, u: jax.Array) -> tuple[jax.Array, jax.Array]:
    flow = conductivity * (jnp.roll(u, -1) - u)
    flux = flow - jnp.roll(flow, 1)
    return jnp.sum(flux**2), flux


def conduction(conductivity: jax.Array, t: jax.Array, bias: jax.Array) -> tuple[jax.Array, jax.Array]:
    heat = matrix([0, 2, 1, 0, 1], [0, 0, 1, 2, 2], conductivity, 3) @ t + bias
    return heat.sum(), heat


def neighbour_mean(value: jax.Array) -> tuple[jax.Array, jax.Array]:
    mean = jnp.stack([value[np.array(neighbours)].mean() for neighbours in ([0, 2], [1], [0, 1])])
    return value @ mean, mean


def pagerank(weight: jax.Array, damping: jax.Array) -> tuple[jax.Array, jax.Array]:
    links = matrix([0, 0, 1, 1, 2, 4], [1, 2, 0, 2, 3, 0], weight, 5).at[:, 3].set(1)
    rank = jnp.full(5, 0.2)
    for _ in range(20):
        rank = (1 - damping) / 5 + damping * (links / links.sum(0)) @ rank
    return jnp.sum(rank**2), rank


def attention(x: jax.Array, w: jax.Array, sender: jax.Array, receiver: jax.Array) -> tuple[jax.Array, jax.Array]:
    h, rows = x @ w, []
    for node, neighbours in enumerate(map(np.array, ([0, 1, 2], [3], [0, 1, 3]))):
        rows.append(jax.nn.softmax(jax.nn.leaky_relu(h[neighbours] @ sender + h[node] @ receiver)) @ h[neighbours])
    y = jnp.stack([*rows, jnp.zeros(3)])
    return jnp.sum(y**2), y


EXAMPLES: list[tuple[Model, str, dict[str, object]]] = [
    (aggregation, "Y", {"Weight": [0.5, 0.25, 1, 2, -1, 0.75], "X": X, "W": W}),
    (diffusion, "Flux", {"Conductivity": [1, 1, 1, 1], "U": [0, 1, 0.5, -0.5]}),
    (conduction, "Heat", {"Conductivity": [2, 3, 4, 5, 6], "T": [1, 2, 3], "Bias": [0.1, 0.2, 0.3]}),
    (neighbour_mean, "Mean", {"Value": [1, 2, 4]}),
    (pagerank, "Rank", {"Weight": [1, 2, 1, 1, 3, 1], "Damping": 0.85}),
    (attention, "Y", {"X": X, "W": W, "Sender": [0.3, -0.2, 0.1], "Receiver": [-0.4, 0.1, 0.2]}),
]
BY_HAND: dict[Model, dict[str, list[float]]] = {
    diffusion: {"Flux": [0.5, -1.5, -0.5, 1.5]},
    conduction: {"Heat": [11.1, 8.2, 17.3], "grad_T": [7, 10, 3]},
    neighbour_mean: {"Mean": [2.5, 2, 1.5]},
}


@pytest.mark.parametrize(("model", "result", "given"), EXAMPLES, ids=[model.__name__ for model, _, _ in EXAMPLES])
def test_messages(model: Model, result: str, given: dict[str, object], tmp_path: Path) -> None:
    arguments = [jnp.array(cells, jnp.float32) for cells in given.values()]
    gradients, value = jax.jit(jax.grad(model, range(len(given)), has_aux=True))(*arguments)
    by_jax = {result: value, **{f"grad_{name}": gradient for name, gradient in zip(given, gradients, strict=True)}}
    for engine in ("pjrt", "interpreter"):
        options = ["--engine", engine, "--grad", "Total", "--wrt", ",".join(given), "--format", "npy"]
        run(TL, "run", ROOT / f"examples/messages/{model.__name__}.tl", *options, "-D", tmp_path)
        for name, expected in [*by_jax.items(), *BY_HAND.get(model, {}).items()]:
            assert_allclose(np.load(tmp_path / f"{name}.npy"), expected, 1e-4, 1e-5, err_msg=f"{name} on {engine}")


def test_a_reducer_that_mixes_its_states(tmp_path: Path) -> None:
    """The online softmax keeps a running maximum, and a sum that is relative to it."""
    (tmp_path / "p.tl").write_text("""
        @reducer lse(x) identity(m = -1e30, s = 0) lift(x, 1)
            combine(max(m, m'), s exp(m - max(m, m')) + s' exp(m' - max(m, m'))) finalize(m + log(s)).
        Y[Dst[e], f] lse= X[Src[e], f] where Src[e] != Dst[e].
        Total = Y[n, f] X[n, f].""")
    rng = np.random.default_rng(0)
    (src, dst), x = rng.integers(0, 7, (2, 100)), rng.normal(size=(7, 3)).astype(np.float32)
    np.savez(tmp_path / "graph.npz", Src=src, Dst=dst, X=x)

    def total(x: jax.Array) -> jax.Array:
        return jnp.sum(jnp.stack([jax.nn.logsumexp(x[src[(dst == n) & (src != n)]], 0) for n in range(7)]) * x)

    options = ["--grad", "Total", "--wrt", "X", "--format", "npy", "-D", str(tmp_path / "out")]
    run(TL, "run", tmp_path / "p.tl", "-F", tmp_path / "graph.npz", *options)
    for name, expected in zip(("Total", "grad_X"), jax.jit(jax.value_and_grad(total))(x), strict=True):
        assert_allclose(np.load(tmp_path / f"out/{name}.npy"), expected, 1e-4, 1e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adamw"])
def test_the_steps_of_the_gcn(optimizer: str, tmp_path: Path) -> None:
    """Ten steps of the example, without its dropout, on a random graph whose features are sparse."""
    rng, nodes, rate, decay = np.random.default_rng(0), 150, 0.05, 0.01
    upper = np.triu(rng.random((nodes, nodes)) < 0.02, 1)
    features, labels, train = rng.random((nodes, 60)) < 0.025, rng.integers(0, 7, nodes), np.arange(0, nodes, 3)
    weights = [rng.normal(0, 0.5, shape).astype(np.float32) for shape in [(60, 16), (16, 7)]]
    data: dict[str, Any] = {"features": features.astype(np.uint8), "labels": labels, "train": train, "val": train + 1}
    np.savez(tmp_path / "graph.npz", edges=np.argwhere(upper | upper.T), W1=weights[0], W2=weights[1], **data)
    (tmp_path / "p.tl").write_text((ROOT / "examples/learning/gcn.tl").read_text().replace("dropout(0.5)", ""))
    options = ["--optimizer", optimizer, f"--learning-rate={rate}", f"--weight-decay={decay}", "--steps=10"]
    options += ["--momentum=0.9"] * (optimizer == "sgd")
    run(TL, "train", tmp_path / "p.tl", "-F", tmp_path / "graph.npz", "-D", tmp_path / "out", *options)

    links = (upper | upper.T) + np.eye(nodes)
    links /= np.sqrt(np.outer(links.sum(0), links.sum(0)))
    words = features / np.maximum(features.sum(1, keepdims=True), 1)

    def loss(weights: list[jax.Array]) -> jax.Array:
        chances = jax.nn.log_softmax(links @ jax.nn.relu(links @ words @ weights[0]) @ weights[1])
        return -chances[train, labels[train]].mean() + 0.00025 * jnp.sum(weights[0] ** 2)

    loss_and_gradients = jax.jit(jax.value_and_grad(loss))
    losses, means, squares = [], [0 * weight for weight in weights], [0 * weight for weight in weights]
    for step in range(1, 11):
        value, gradients = loss_and_gradients(weights)
        losses.append(value)
        for at, weight in enumerate(weights):
            gradient = np.asarray(gradients[at]) + decay * weight * (optimizer != "adamw")
            means[at] = 0.9 * means[at] + (1 if optimizer == "sgd" else 0.1) * gradient
            squares[at] = 0.999 * squares[at] + 0.001 * gradient**2
            adam = means[at] / (1 - 0.9**step) / (np.sqrt(squares[at] / (1 - 0.999**step)) + 1e-8)
            direction = {"sgd": means[at], "adam": adam, "adamw": adam + decay * weight}[optimizer]
            weights[at] = weight - rate * direction
    assert_allclose(np.genfromtxt(tmp_path / "out/loss-curve.csv", delimiter=",", names=True)["Loss"], losses, 1e-4)
    assert_allclose(np.load(tmp_path / "out/W1.npy"), weights[0], atol=1e-3)
    assert_allclose(np.load(tmp_path / "out/W2.npy"), weights[1], atol=1e-3)


def test_the_roads_are_learnt_through_the_fixpoint(tmp_path: Path) -> None:
    """The trips in the example are shortest paths under these times."""
    program = ROOT / "examples/learning/roads.tl"
    run(TL, "train", program, "-D", tmp_path, "--learning-rate", "0.05")
    assert_allclose(np.exp(np.load(tmp_path / "LogTime.npy")), [2, 5, 5, 2, 4, 2, 4], 1e-2)


def test_the_spirals_are_told_apart_in_batches(tmp_path: Path) -> None:
    run(TL, "train", ROOT / "examples/learning/spirals.tl", "-D", tmp_path, "--batch", "n=32", "--steps", "2000")
    assert np.genfromtxt(tmp_path / "loss-curve.csv", delimiter=",", names=True)["Accuracy"][-1] > 0.97

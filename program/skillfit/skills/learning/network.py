"""A small network that scores every candidate count with the same weights.

Each layer lets a candidate see itself, its two neighbours, and the sums over the candidates
before and after it. What is learnt about an elbow at 3 therefore also serves at 12. It is
plain NumPy so that an answer needs no learning library to be loaded.

A second output says of each candidate k whether there are at least k skills. Only training uses
it, as it draws a lesson from every candidate of a set.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.special import expit, softmax

Weights = list[np.ndarray]
"""A matrix for the input, each hidden layer and the output. Each one's last row is its bias."""

_WIDTH = 48
_HIDDEN_LAYERS = 3
_VIEWS = 5
_BATCH = 128
_DECAY = 0.15
_INPUT_NOISE = 0.04
_BLENDING = 0.08
_PRESENCE_WEIGHT = 0.3


def weight_shapes(features: int) -> list[tuple[int, int]]:
    """The shape of each matrix of a network that takes this many features a candidate."""
    hidden = [(_VIEWS * _WIDTH + 1, _WIDTH)] * _HIDDEN_LAYERS
    return [(features + 1, _WIDTH), *hidden, (_WIDTH + 1, 2)]


def initial_weights(features: int, rng: Generator) -> Weights:
    """Random weights, small enough that the first scores are nearly equal."""
    return [
        rng.normal(0, 0.6 / np.sqrt(rows), (rows, columns)).astype(np.float32)
        for rows, columns in weight_shapes(features)
    ]


def scores(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    """Sets x candidates, from standardised inputs of shape sets x candidates x features."""
    parts = np.array_split(inputs, len(inputs) // 1024 + 1)
    return np.concatenate([_forward(weights, part)[0][..., 0] for part in parts])


def loss_gradient(
    weights: Weights, inputs: np.ndarray, allowed: np.ndarray, truth: np.ndarray
) -> Weights:
    """The gradient of both outputs' mean cross-entropy. Each row of `truth` sums to 1."""
    logits, layer_inputs, derivatives = _forward(weights, inputs)
    sets, candidates, _ = logits.shape
    count_error = softmax(np.where(allowed, logits[..., 0], -np.inf), axis=1) - truth
    at_least = truth[:, ::-1].cumsum(axis=1)[:, ::-1]
    presence_error = (expit(logits[..., 1]) - at_least) * allowed * _PRESENCE_WEIGHT
    error = np.stack([count_error, presence_error], axis=-1).reshape(-1, 2) / sets

    gradients = [_layer_gradient(layer_inputs[-1], error)]
    state_error = error @ weights[-1][:-1].T
    for layer in range(len(weights) - 2, -1, -1):
        error = state_error * derivatives[layer]
        gradients.append(_layer_gradient(layer_inputs[layer], error))
        if layer > 0:
            viewed = (error @ weights[layer][:-1].T).reshape(sets, candidates * _VIEWS, -1)
            state_error += (_views(candidates).T @ viewed).reshape(state_error.shape)
    return gradients[::-1]


def trained(
    start: Weights,
    inputs: np.ndarray,
    allowed: np.ndarray,
    truth: np.ndarray,
    *,
    epochs: int,
    rate: float,
    rng: Generator,
) -> Weights:
    """AdamW (Loshchilov and Hutter) with a short warm-up and a learning rate that falls to 0.

    `truth` holds each set's candidate, from 0. Each set is blended with a little of another
    (mixup), or the network would learn by heart the sets whose count the data do not settle.
    """
    certain = np.eye(inputs.shape[1], dtype=np.float32)[truth]
    weights = [matrix.copy() for matrix in start]
    momentum = [np.zeros_like(matrix) for matrix in start]
    power = [np.zeros_like(matrix) for matrix in start]
    batches = list(_batches(len(inputs), epochs, rng))
    warm_up = min(50, len(batches) / 5)
    for step, batch in enumerate(batches, 1):
        other = rng.integers(len(inputs), size=len(batch))
        blend = rng.beta(_BLENDING, _BLENDING, (len(batch), 1)).astype(np.float32)
        target = certain[batch] + blend * (certain[other] - certain[batch])
        noisy = inputs[batch] + blend[..., None] * (inputs[other] - inputs[batch])
        noisy += (rng.random(noisy.shape, dtype=np.float32) - 0.5) * (_INPUT_NOISE * 12**0.5)
        gradients = loss_gradient(weights, noisy, allowed[batch] | allowed[other], target)
        pace = rate * min(step / warm_up, 1) * (1 - (step - 1) / len(batches))
        for matrix, mean, square, gradient in zip(weights, momentum, power, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 + 1e-20 - square)
            scale = np.sqrt(square / (1 - 0.99**step)) + 1e-7
            matrix -= pace * (mean / (1 - 0.9**step) / scale + _DECAY * matrix)
    return weights


def _batches(sets: int, epochs: int, rng: Generator) -> Iterator[np.ndarray]:
    for _ in range(epochs):
        yield from np.array_split(rng.permutation(sets), max(1, sets // _BATCH))


@cache
def _views(candidates: int) -> np.ndarray:
    """(candidates x views) x candidates: the mixtures of states that each candidate sees."""
    before = np.tri(candidates, k=-1) / 8
    neighbours = [np.eye(candidates, k=offset) for offset in (0, -1, 1)]
    stacked = np.stack([*neighbours, before, before.T], axis=1)
    return stacked.reshape(-1, candidates).astype(np.float32)


def _forward(
    weights: Weights, inputs: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """Sets x candidates x 2 outputs, each layer's input, and its activation's derivative."""
    sets, candidates, _ = inputs.shape
    layer_inputs = [inputs.reshape(sets * candidates, -1)]
    state, derivative = _squareplus(_affine(layer_inputs[0], weights[0]))
    derivatives = [derivative]
    for matrix in weights[1:-1]:
        viewed = _views(candidates) @ state.reshape(sets, candidates, -1)
        layer_inputs.append(viewed.reshape(sets * candidates, -1))
        change, derivative = _squareplus(_affine(layer_inputs[-1], matrix))
        derivatives.append(derivative)
        state = state + change
    layer_inputs.append(state)
    return _affine(state, weights[-1]).reshape(sets, candidates, 2), layer_inputs, derivatives


def _squareplus(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A smooth rectifier through the origin, and its derivative."""
    root = np.sqrt(values * values + 1)
    return (values + root - 1) / 2, (1 + values / root) / 2


def _affine(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return rows @ matrix[:-1] + matrix[-1]


def _layer_gradient(rows: np.ndarray, error: np.ndarray) -> np.ndarray:
    return np.vstack([rows.T @ error, error.sum(axis=0)])

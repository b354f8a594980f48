"""Fitting networks with JAX. Only the process that learns ever imports this."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from songabc.arrays import Flags, Floats, Integers
from songabc.inference import tuning
from songabc.inference.learned.layers import Layers, forward

Loss = Callable[[Any, Any, Any], Any]  # from a network's outputs, the targets and `xp`, to a loss for each row
OPTIMISER = optax.chain(optax.clip_by_global_norm(5.0), optax.adamw(1.0, weight_decay=tuning.WEIGHT_DECAY))


@partial(jax.jit, static_argnums=0)
def _losses(loss: Loss, layers: Layers, inputs: Any, targets: Any) -> Any:
    return loss(forward(layers, inputs, jnp), targets, jnp).mean(axis=-1)


@partial(jax.jit, static_argnums=0)
def _steps(loss: Loss, state: Any, batches: Any, rate: float) -> Any:
    def step(state: Any, batch: Any) -> Any:
        layers, average, moments = state
        gradient = jax.grad(lambda layers: _losses(loss, layers, *batch).sum())(layers)
        updates, moments = OPTIMISER.update(gradient, moments, layers)
        layers = optax.apply_updates(layers, optax.tree.scale(rate, updates))
        return (layers, optax.incremental_update(layers, average, 1 / tuning.STEPS_PER_LOOK), moments), None

    return jax.lax.scan(step, state, batches)[0]


def train(
    loss: Loss,
    layers: Layers,
    examples: Callable[[Integers], tuple[Floats, Floats]],
    held_out: Flags,
    rng: np.random.Generator,
) -> Layers:
    """Each member's running average, from when it did best on its `held_out` rows, (members, rows)."""
    own_rows = [np.flatnonzero(~flags) for flags in held_out]
    tests = examples(
        np.array([np.resize(rng.permutation(np.flatnonzero(flags)), tuning.HELD_OUT_ROWS) for flags in held_out])
    )
    state = layers, layers, OPTIMISER.init(layers)
    best, lowest = layers, np.asarray(_losses(loss, layers, *tests))
    epochs_per_look = tuning.STEPS_PER_LOOK * tuning.BATCH / held_out.shape[1]
    patience = max(tuning.PATIENT_EPOCHS / epochs_per_look, tuning.PATIENT_LOOKS)
    most = min(tuning.MAX_EPOCHS / epochs_per_look, tuning.MAX_LOOKS)
    for rate, share in tuning.LEARNING_RATES:
        waited = 0
        for _ in range(math.ceil(share * most)):
            rows = np.stack([rng.choice(own, (tuning.STEPS_PER_LOOK, tuning.BATCH)) for own in own_rows], axis=1)
            state = _steps(loss, state, examples(rows), rate)
            losses = np.asarray(_losses(loss, state[1], *tests))
            better = (losses < lowest)[:, None, None]
            best = tuple(np.where(better, new, old) for new, old in zip(state[1], best, strict=True))
            waited = 0 if (losses < lowest - tuning.PROGRESS).any() else waited + 1
            lowest = np.fmin(losses, lowest)
            if waited >= patience:
                break
        state = best, best, state[2]
    return best

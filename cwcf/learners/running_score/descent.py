"""L-BFGS in NumPy, since a saved model must plan for new prices without SciPy."""

from collections.abc import Callable

import numpy as np

from cwcf.core.arrays import Array

Objective = Callable[[Array], tuple[float, Array]]  # its value, and its gradient


def minimised(
    objective: Objective, point: Array, precondition: Callable[[Array], Array], evaluations: int
) -> Array:
    """Minimises `objective` from `point` by L-BFGS, and returns the best point found.

    `objective` gives a value and a gradient, and is called `evaluations` times. `precondition`
    multiplies a vector by an approximate inverse Hessian.
    """
    value, gradient = objective(point)
    history, length = list[tuple[Array, Array]](), 1.0
    for _ in range(evaluations - 1):
        step = -length * _newton_direction(gradient, history, precondition)
        new_value, new_gradient = objective(point + step)
        if not new_value < value:
            length /= 4
            continue
        if np.vdot(step, change := new_gradient - gradient) > 1e-12:
            history.append((step, change))
        point, value, gradient, length = point + step, new_value, new_gradient, 1.0
    return point


def _newton_direction(
    gradient: Array, history: list[tuple[Array, Array]], precondition: Callable[[Array], Array]
) -> Array:
    """Nocedal's two-loop recursion, over past steps and the changes of gradient that they made."""
    weights = []
    for step, change in reversed(history):
        weights.append(np.vdot(step, gradient) / np.vdot(step, change))
        gradient = gradient - weights[-1] * change
    direction = precondition(gradient)
    if history:
        step, change = history[-1]
        direction = direction * (np.vdot(step, change) / np.vdot(change, precondition(change)))
    for (step, change), weight in zip(history, reversed(weights), strict=True):
        direction = direction + (weight - np.vdot(change, direction) / np.vdot(step, change)) * step
    return direction

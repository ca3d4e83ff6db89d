"""The arithmetic of the fit: a bounded Gauss-Newton step on the logarithms of the constants."""

import math

import numpy as np
from calibration import Values
from misfit import OUTLIER, Misfits, huber
from numpy.typing import NDArray
from scipy.optimize import lsq_linear

from nucmon.experiments.validation.constants import Constant

NUDGE = 0.25  # of a constant's logarithm, to find its slope
_FEW = 20

Array = NDArray[np.float64]
Slopes = dict[str, dict[str, float]]  # how each misfit moves with the logarithm of each key


def loss(values: Values, misfit: Misfits) -> float:
    """A constant at its bound counts as one unit of misfit, which settles what the runs do not."""
    return huber(misfit) + float(np.square(_off_centre(values)[0]).sum())


def stepped(values: Values, slopes: Slopes, misfit: Misfits, restraint: float) -> Values:
    """Return the values within their bounds at which the slopes promise the least loss.

    `restraint` is the penalty, in units of misfit, for changing a constant by a factor of e.
    """
    tried = _best(values, slopes, misfit, restraint)
    # A small whole number moves far when it is rounded, so the others are solved again beside it.
    whole = {it: value for it, value in tried.items() if isinstance(value, int) and value < _FEW}
    moves = {it.key: math.log(value / values[it]) for it, value in whole.items()}
    left = {
        name: size + sum(slopes[key].get(name, 0.0) * move for key, move in moves.items())
        for name, size in misfit.items()
    }
    others = {it: value for it, value in values.items() if it not in whole}
    return {**tried, **_best(others, slopes, left, restraint)}


def _best(values: Values, slopes: Slopes, misfit: Misfits, restraint: float) -> Values:
    matrix, sizes = _matrix(values, slopes, misfit), np.array(list(misfit.values()))
    off_centre, half = _off_centre(values)
    step = np.zeros(len(values))
    for _ in range(20):
        weights = np.sqrt(OUTLIER / np.maximum(np.abs(sizes + matrix @ step), OUTLIER))
        rows = [matrix * weights[:, None], np.diag(1 / half), restraint * np.eye(len(values))]
        wanted = np.concatenate([-sizes * weights, -off_centre, np.zeros(len(values))])
        room = (-1 - off_centre) * half, (1 - off_centre) * half
        step = lsq_linear(np.vstack(rows), wanted, room).x
    moves = zip(values, step, strict=True)
    return {it: rounded(it, values[it] * math.exp(move)) for it, move in moves}


def corrected(slopes: Slopes, old: Values, new: Values, before: Misfits, after: Misfits) -> Slopes:
    """Broyden's update, in Schubert's form: a constant that cannot move a figure gets no slope."""
    step = {it.key: math.log(new[it] / old[it]) for it in old}
    slopes = {key: dict(slopes[key]) for key in step}
    for name in before:
        acting = {key: move for key, move in step.items() if slopes[key].get(name)}
        foreseen = sum(slopes[key][name] * move for key, move in acting.items())
        # A step shorter than a nudge says more about the runs' noise than about the slopes.
        length = max(sum(move**2 for move in acting.values()), NUDGE**2)
        for key, move in acting.items():
            slopes[key][name] += (after[name] - before[name] - foreseen) * move / length
    return slopes


def latitudes(values: Values, slopes: Slopes, misfit: Misfits) -> dict[Constant, float]:
    """The factor by which each constant can move, with the others refitted, for a unit of loss."""
    matrix, (_, half) = _matrix(values, slopes, misfit), _off_centre(values)
    variances = np.diag(np.linalg.inv(matrix.T @ matrix + np.diag(half**-2)))
    return dict(zip(values, np.exp(np.sqrt(variances)), strict=True))


def rounded(constant: Constant, value: float) -> float:
    """To three digits, or to a whole number if the profile has one."""
    return float(f"{value:.3g}") if "." in constant.value else round(value)


def _matrix(values: Values, slopes: Slopes, misfit: Misfits) -> Array:
    return np.array([[slopes[it.key].get(name, 0.0) for it in values] for name in misfit])


def _off_centre(values: Values) -> tuple[Array, Array]:
    """Where each logarithm lies in its range, from -1 to 1, and half the width of that range."""
    least, most = np.log(np.array([it.bounds for it in values]).T)
    half = (most - least) / 2
    return (np.log(list(values.values())) - least) / half - 1, half

"""Local-linear regression adjustment (Beaumont, Zhang and Balding 2002)."""

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference.probit import from_probit, to_probit


def adjust(quantiles: Floats, offsets: Floats, weights: Floats, discrete: Flags) -> Floats:
    """Move particles (n, d) to where they would lie with offsets (n, components) of zero.

    The regression is on the probit scale, so no particle leaves the prior. `discrete` parameters stay.
    """
    points, root_weights = to_probit(quantiles), np.sqrt(weights)[:, None]
    centred = offsets - weights @ offsets
    slopes = np.linalg.lstsq(centred * root_weights, (points - weights @ points) * root_weights, rcond=1e-6)[0]
    return np.where(discrete, quantiles, from_probit(points - offsets @ slopes))

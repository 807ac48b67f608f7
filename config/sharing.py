"""How the workers of a large machine divide updates between them.

Learning suffers from the experience in flight: all that is gathered while one gradient is computed. So past
--updates_in_flight, more workers bring no more environments. They take fewer each, and pool their gradients.
"""

import math
from typing import NamedTuple

SMALL_MINIBATCH = 4  # sequences; fewer cost nearly as much, and round a share of replayed ones up


class Share(NamedTuple):
    environments: int  # of each worker
    pool_size: int  # how many workers' gradients make one update
    minibatches: int = 1  # into which a worker divides its own environments


def share_of_an_update(workers: int, envs_per_worker: int, updates_in_flight: int, minibatches: int = 1) -> Share:
    """However they divide it, an update has about `envs_per_worker / minibatches` sequences."""
    divisor, sequences = math.ceil(workers / (updates_in_flight or workers)), envs_per_worker / minibatches
    part = math.ceil(sequences / divisor)
    if divisor > 1 and part < SMALL_MINIBATCH and minibatches % 2 == 0:  # only once, since it doubles the staleness
        part, minibatches = math.ceil(2 * sequences / divisor), minibatches // 2
    return Share(part * minibatches, round(sequences / part), minibatches)

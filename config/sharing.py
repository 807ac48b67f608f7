"""How the workers of a large machine divide updates between them.

Learning suffers from the experience in flight: all that is gathered while one gradient is computed. So past
--updates_in_flight, more workers bring no more environments. They take fewer each, and pool their gradients.
"""

import math
from typing import NamedTuple


class Share(NamedTuple):
    environments: int  # of each worker
    pool_size: int  # how many workers' gradients make one update


def share_of_an_update(workers: int, envs_per_worker: int, updates_in_flight: int, minibatches: int = 1) -> Share:
    """A worker's environments stay a multiple of `minibatches`."""
    divisor = math.ceil(workers / (updates_in_flight or workers))
    environments = minibatches * math.ceil(envs_per_worker / minibatches / divisor)
    return Share(environments, round(envs_per_worker / environments))

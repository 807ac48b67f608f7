"""DeepMind Lab and Gymnasium, run in processes of their own so that no failure of theirs takes the trainer along.

batch.py and process.py run in the trainer; host.py is the program of a process, and loads the kinds of simulator.
"""

from environment.interface import Environments
from environment.simulators.batch import Simulators
from options import EnvironmentOptions


def make_simulators(options: EnvironmentOptions, count: int, seed: int, timeout: float) -> Environments:
    """`count` Lab or Gymnasium environments. One that is silent for `timeout` seconds has hung."""
    return Simulators(options, count, seed, timeout)

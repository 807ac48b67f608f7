"""Run folders with the weights that training starts from."""

from contextlib import closing

from config import configuration
from record.checkpoints import Checkpoint, TrainingState
from record.run_folder import RunFolder
from train.agents import make_agent


def untrained_weights(typed):
    agent = make_agent(configuration.resolve(typed | {"parallel_size": 1, "envs_per_worker": 1}))
    with closing(agent.make_worker(0, 0)):
        return Checkpoint(TrainingState(), agent.state()).weights()


def write_untrained_run(folder, typed, weights=None):
    run = RunFolder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    run.write_config(configuration.resolve(typed), 0)
    run.checkpoints.save(Checkpoint(TrainingState(), untrained_weights(typed) if weights is None else weights), keep=2)
    return folder

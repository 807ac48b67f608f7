"""One launch of the trainer: starts or resumes a run, and hands it to the thread loop."""

import dataclasses
import sys
from contextlib import ExitStack, closing

import numpy as np

from config.configuration import Config
from environment.factory import make_environments
from errors import UserError
from record.checkpoints import Checkpoint, DamagedFile, TrainingState, read_arrays
from record.logs import read_rows
from record.run_folder import RunFolder
from train.agent import Agent
from train.agents import make_agent
from train.loop import Loop
from train.requests import Requests
from train.warm_start import read_warm_start, warm_start


def launch(folder: RunFolder, config: Config) -> None:
    requests = Requests(config.launch.max_minutes)
    with folder.locked(), ExitStack() as cleanup:
        folder.check(config)  # another trainer may have made the run since the flags were read
        checkpoint = folder.checkpoints.newest(set_damaged_aside=True)
        if not checkpoint and (log := folder.path / "progress.csv").exists() and read_rows(log):
            raise UserError(f"{folder.path} has lost its checkpoints, and starting again would erase its logs")
        start = checkpoint.position if checkpoint else TrainingState()
        if start.step >= config.run.max_time_step:
            print(
                f"{folder.path} is finished, at step {start.step:,}. "
                "To go on, name it with --checkpoint_dir and add --change_flags and a larger --max_time_step."
            )
            return
        donor = None if checkpoint or not config.run.init_from else read_warm_start(config)
        if config.environment.env_type in ("maze", "gridworld"):
            make_environments(config.environment, 1, 0)  # names a faulty level without the wait for TensorFlow
        for name in config.idle_flags():
            print(f"warning: --{name} has no effect with these flags", file=sys.stderr)
        print(f"Resuming {folder.path} at step {start.step:,}" if checkpoint else f"Starting {folder.path}", flush=True)

        agent = make_agent(config)
        # The step enters the seeds so that a resumed run does not meet its first episodes again.
        seeds = np.random.SeedSequence([config.run.seed, start.step]).generate_state(config.launch.parallel_size) >> 1
        workers = [cleanup.enter_context(closing(agent.make_worker(i, int(seed)))) for i, seed in enumerate(seeds)]
        if checkpoint:
            _resume(agent, checkpoint, folder)
            if config.as_saved_with(checkpoint.flags).environment != config.environment:
                folder.checkpoints.retire_best(start.step)
                start = dataclasses.replace(start, recent_scores=())
        elif donor is not None:
            warm_start(agent, donor, config.run.init_from)
        del checkpoint, donor
        folder.write_config(config, start.step)
        end = Loop(agent, folder, config, start, requests).run(workers)
    score = "" if end.score is None else f", score {end.score:.2f} over the last {len(end.recent_scores)} episodes"
    print(f"Saved {folder.path} at step {end.step:,}{score}")


def _resume(agent: Agent, checkpoint: Checkpoint, folder: RunFolder) -> None:
    agent.restore(checkpoint.arrays)
    if folder.replay_path.exists():
        try:
            agent.restore_replay(read_arrays(folder.replay_path))
        except DamagedFile as error:
            print(f"warning: {error}; going on with an empty replay", file=sys.stderr)

"""--init_from: starts a run from the weights of another."""

from pathlib import Path

from config.configuration import Config
from config.flags import spell
from errors import UserError
from record.checkpoints import Arrays, Checkpoint, TrainingState
from record.run_folder import RunFolder
from train.agent import Agent


def read_warm_start(config: Config) -> Arrays:
    """Those of the donor's weights that would mean the same in this run."""
    path = Path(config.run.init_from).expanduser()
    if not path.exists():
        raise UserError(f"--init_from: {path} does not exist")
    donor = Checkpoint.read(path) if path.is_file() else RunFolder(path).load_checkpoint()
    differing = {name for name, value in config.values().items() if donor.flags.get(name, value) != value}
    for name in ("agent", "centre_frames"):
        if name in differing:
            raise UserError(f"--init_from: the weights of {path} need {spell(name, donor.flags[name])}")
    rescaled = differing & {"surprise_q_scale", "normalise_surprise", "surprise_sign", "prediction_target"}
    return {name: array for name, array in donor.weights().items() if not (rescaled and "/surprise_pursuit/" in name)}


def warm_start(agent: Agent, donor: Arrays, source: str) -> None:
    own = Checkpoint(TrainingState(), agent.state()).weights()
    fitting = {name: donor[name] for name, array in own.items() if name in donor and donor[name].shape == array.shape}
    if not fitting:
        raise UserError(f"--init_from: no weight of {source} fits this network")
    agent.restore({**agent.state(), **fitting})
    fresh = sorted({name.split("/")[1] for name in own.keys() - fitting.keys()})
    print(f"Took {len(fitting)} arrays from {source}; freshly initialised: {', '.join(fresh) or 'nothing'}")

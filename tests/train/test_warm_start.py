"""Saved weights under other flags: --init_from, and a resume with --change_flags."""

import dataclasses
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import main
from config.configuration import resolve
from environment.spec import EnvironmentSpec, Kind, Part
from errors import UserError
from record.run_folder import RunFolder
from tests.commands import TINY_UNREAL
from tests.runs import newest_arrays
from train.loop import Loop
from train.warm_start import SavedWeights

CHANGING = ("--checkpoint_dir=run", "--change_flags", "--extend_to=610", "--parallel_size=1")
STARTING = (*TINY_UNREAL, "--use_surprise_pursuit", "--init_from=run", "--checkpoint_dir=new")


@pytest.fixture
def start(call_main, surprise_run, monkeypatch):
    """Returns what main.py prints, and the variables with which it would begin to train."""
    shutil.copytree(surprise_run, "run")
    state = {}
    monkeypatch.setattr(
        Loop, "run", lambda loop, _: state.update(loop._agent.state()) or loop._metrics.training_state()
    )
    return lambda *words: (call_main(main, *words), state)


def layers_that_differ(state, prefix="global/"):
    saved = newest_arrays(Path("run"))
    differing = [name for name in state if name not in saved or not np.array_equal(state[name], saved[name])]
    return {name.split("/")[1] for name in differing if name.startswith(prefix)}


@pytest.mark.parametrize("way", [CHANGING, STARTING])
@pytest.mark.parametrize("flag", ["--centre_frames", "--layer_norm", "--subtract_background"])
def test_weights_are_refused_input_of_another_scale(start, way, flag):
    with pytest.raises(SystemExit, match=f"need {flag}=false"):
        start(*way, flag)


@pytest.mark.parametrize("way", [CHANGING, STARTING])
def test_a_head_whose_meaning_changes_starts_fresh_and_is_named(start, way):
    printed, state = start(*way, "--surprise_q_scale=10", "--pixel_change_relu")
    assert "reshly initialised: pixel_change, surprise_pursuit\n" in printed
    assert layers_that_differ(state) == {"pixel_change", "surprise_pursuit"}
    assert ("core" in layers_that_differ(state, "rmsprop_square/")) == (way is STARTING)
    assert (state["rmsprop_square/pixel_change/map/kernel"] == 1).all()


@pytest.mark.parametrize("way", [CHANGING, STARTING])
def test_a_new_slow_encoder_starts_from_the_trained_encoder(start, way):
    printed, state = start(*way, "--prediction_target=features")
    assert "feature_prediction, slow_encoder (as a copy of the encoder), surprise_pursuit" in printed
    slow = [name for name in state if name.startswith("global/slow_encoder/")]
    assert slow
    for name in slow:
        np.testing.assert_array_equal(state[name], newest_arrays(Path("run"))[name.replace("slow_", "")])


def test_a_new_optimiser_is_named_and_keeps_every_weight(start):
    printed, state = start(*CHANGING, "--optimizer=adam")
    assert "Freshly initialised: the optimiser\n" in printed
    assert not layers_that_differ(state)


def test_another_network_needs_a_new_run(start):
    with pytest.raises(SystemExit, match="cannot change its --encoder; start a new one with --init_from=run"):
        start(*CHANGING, "--encoder=patch")


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        ("global/core/bias", []),
        ("rmsprop_square/core/", []),
        ("/pixel_change/", ["--use_self_imitation"]),
        ("/policy/", ["--use_self_imitation"]),
    ],
)
def test_a_checkpoint_that_lacks_an_array_is_refused(start, lost, words):
    checkpoint = RunFolder("run").load_checkpoint()
    arrays = {name: array for name, array in checkpoint.arrays.items() if lost not in name}
    dataclasses.replace(checkpoint, arrays=arrays).write(RunFolder("run").checkpoints.paths()[-1])
    with pytest.raises(SystemExit, match=f"it has no .*{lost}"):
        start(*CHANGING, *words)


def carried(part, before, after):
    spec = EnvironmentSpec({"part": part}, ("left", "right"), 15)
    level = {"env_type": "gym", "env_name": "Mine-v0", "env_profile": spec.profile}
    checkpoint = SimpleNamespace(flags=resolve(level | before).values(), spec=spec.to_json(), arrays={})
    return SavedWeights.of(checkpoint, "run", resolve(level | before | after), spec)


FLAG_PLANES = Part(Kind.PLANES, (7, 7, 2), in_unit_range=True)


@pytest.mark.parametrize("part", [FLAG_PLANES, Part(Kind.SYMBOLS, (7, 7, 1), symbol_count=9), Part(Kind.VECTOR, (4,))])
def test_whatever_was_normalised_stays_so(part):
    with pytest.raises(UserError, match="need --normalise_observations=true"):
        carried(part, {}, {"normalise_observations": False})


def test_a_change_without_effect_costs_no_layer():
    assert not carried(Part(Kind.VECTOR, (4,), in_unit_range=True), {}, {"normalise_observations": False}).changed
    assert not carried(FLAG_PLANES, {}, {"encoder": "impala"}).stale
    assert "representation" in carried(FLAG_PLANES, {"agent": "optionzero"}, {"encoder": "dense"}).stale


def test_optionzero_s_weights_keep_to_their_network():
    with pytest.raises(UserError, match="need --network=small"):
        carried(FLAG_PLANES, {"agent": "optionzero", "network": "small"}, {"network": "gated"})

"""Made-up games for the replay's tests."""

import dataclasses

import numpy as np

from config.configuration import resolve
from environment.spec import EnvironmentSpec, Kind, Part
from options import OptionZeroOptions
from search import NO_ACTION
from train.optionzero.kernels import NONE
from train.optionzero.replay import Decisions, Replay

GAMMA = 0.9
AUTHORS_TARGETS = {"commit_to_options": True, "cut_returns": False, "reanalyse": 0.0, "refresh_replay": True}
AUTHORS_TARGETS |= {"unroll_moves": 5, "consistency_weight": 1.0, "stop_bias": 10.0, "max_option_length": 9}
AUTHORS_TARGETS |= {"network": "small", "value_loss_weight": 1.0, "consistency": "squared", "return_steps": 2}


def make_spec(actions=3):
    return EnvironmentSpec({"x": Part(Kind.VECTOR, (1,))}, tuple(map(str, range(actions))), 1.0)


def make_options(**options):
    return OptionZeroOptions(**AUTHORS_TARGETS | options)


def make_config(normalise=False, **options):
    config = resolve({"agent": "optionzero", "normalise_rewards": normalise, "normalise_observations": normalise})
    return dataclasses.replace(config, agent=make_options(**options))


def make_replay(actions=3, **options):
    return Replay(make_options(**options), make_spec(actions), GAMMA)


def decisions(records, length):
    """Records are dicts with a move, a policy and a network_argmax, and whatever else matters."""

    def column(name, default=None):
        return np.array([record.get(name, default) for record in records])

    return Decisions(
        observations=column("observation", 0.0)[:, None].astype(np.float32),
        moves=np.array([r["move"] + [NO_ACTION] * (length - len(r["move"])) for r in records], np.int32),
        rewards=column("reward", 0.0),
        values=column("value", 0.0),
        policies=column("policy"),
        likeliest=column("network_argmax"),
        had_option=column("root_had_option", False),
        terminated=column("terminated", False),
        life_lost=column("life_lost", False),
    )


def add_episode(replay, records, length):
    serials = np.array([NONE])
    for record in records:
        serials = replay.add(decisions([record], length), serials)


def play_randomly(replay, length, rounds, games=3, actions=3, seed=0, single_steps=False):
    """Interleaves games that end, time out and lose lives. Returns (episode, index) by serial; serial + 1 is seen."""
    rng, places = np.random.default_rng(seed), []
    episodes, previous = [[] for _ in range(games)], np.full(games, NONE)
    first_serial = replay.added
    for _ in range(rounds):
        for episode in episodes:
            move = rng.integers(
                actions, size=1 if single_steps or rng.random() < 0.6 else rng.integers(1, length + 1)
            ).tolist()
            places.append((episode, len(episode)))
            episode.append(
                {
                    "observation": first_serial + len(places),
                    "move": move,
                    "reward": rng.normal(),
                    "value": rng.normal(),
                    "policy": rng.dirichlet(np.ones(actions)),
                    "network_argmax": move[0] if rng.random() < 0.8 else int(rng.integers(actions)),
                    "root_had_option": not single_steps and (len(move) > 1 or rng.random() < 0.1),
                    "terminated": rng.random() < 0.08,
                    "life_lost": rng.random() < 0.05,
                }
            )
        previous = replay.add(decisions([episode[-1] for episode in episodes], length), previous)
        for game, episode in enumerate(episodes):
            if episode[-1]["terminated"] or rng.random() < 0.05:
                episodes[game], previous[game] = [], NONE
    return places


def slow_value(future, horizon, cut=False):
    """The value target by recursion, where the replay iterates."""
    first = future[0]
    if horizon <= 0 or (len(future) == 1 and not first["terminated"]):
        return first["value"]
    followed = first["reward"]
    if not (first["terminated"] or first["life_lost"]):
        followed += GAMMA ** len(first["move"]) * slow_value(future[1:], horizon - len(first["move"]), cut)
    agreement = first["policy"][first["move"][0]] / max(first["policy"]) if cut else 1
    return first["value"] + agreement * (followed - first["value"])

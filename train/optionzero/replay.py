"""The prioritised replay of decisions that all workers share."""

import math
import threading
from dataclasses import dataclass

import numpy as np

from config.checks import check_replay_fits
from environment.spec import EnvironmentSpec
from errors import UserError
from model.optionzero.batch import Batch, Seen, Targets
from options import OptionZeroOptions
from search import NO_ACTION
from train.agent import Arrays
from train.optionzero import kernels
from train.optionzero.history import move_codes
from train.optionzero.kernels import NONE


@dataclass(frozen=True)
class Decisions:
    """One search, and the move that followed it, in each of B games."""

    observations: np.ndarray  # [B, ...]; where the search began
    moves: np.ndarray  # [B, L] int32; as planned, even if the episode ended midway
    rewards: np.ndarray  # [B]; those received, discounted within the move
    values: np.ndarray  # [B]; of the search
    policies: np.ndarray  # [B, A]; its shares of visits
    likeliest: np.ndarray  # [B]; the network's likeliest action
    had_option: np.ndarray  # [B] bool
    terminated: np.ndarray  # [B] bool
    life_lost: np.ndarray  # [B] bool


class Replay:
    def __init__(self, options: OptionZeroOptions, spec: EnvironmentSpec, gamma: float) -> None:
        capacity = options.replay_size
        observation_bytes = math.prod(spec.observation_shape) * np.dtype(spec.observation_dtype).itemsize
        check_replay_fits({"agent": "optionzero", "replay_size": capacity}, observation_bytes)
        self._options, self._gamma, self._action_count = options, gamma, spec.action_count
        self._lock = threading.Lock()
        self._records = np.zeros(capacity, kernels.RECORD)
        self._records["serial"] = NONE
        self._moves = np.zeros((capacity, options.max_option_length), np.int32)
        self._policies = np.zeros((capacity, spec.action_count), np.float32)
        # One more than the capacity: slot NONE is the last, and stays blank.
        self._observations = np.zeros((capacity + 1, *spec.observation_shape), spec.observation_dtype)
        self._sums = np.zeros(2 * capacity)
        self.added = 0

    def add(self, decisions: Decisions, previous: np.ndarray) -> np.ndarray:
        """Appends each decision to the chain that ends in serial `previous` (or NONE). Returns their serials."""
        records = np.zeros(len(previous), kernels.RECORD)
        records["previous"], records["next"] = previous, NONE
        records["reward"], records["value"] = decisions.rewards, decisions.values
        records["length"] = (decisions.moves != NO_ACTION).sum(axis=1)
        records["likeliest"], records["had_option"] = decisions.likeliest, decisions.had_option
        records["terminated"], records["life_lost"] = decisions.terminated, decisions.life_lost
        with self._lock:
            serials = records["serial"] = self.added + np.arange(len(records))
            self.added += len(records)
            slots = serials % len(self._records)
            self._records[slots], self._observations[slots] = records, decisions.observations
            self._moves[slots], self._policies[slots] = decisions.moves, decisions.policies
            linked = self._holds(previous)
            self._records["next"][previous[linked] % len(self._records)] = serials[linked]
            reach = self._options.return_steps if self._options.priority_exponent else 0
            lengthened, _ = self._look_back(slots, reach + 1)  # the decisions whose value targets have just grown
            self._prioritise(lengthened[lengthened != NONE])
        return serials

    def sample(self, rng: np.random.Generator) -> tuple[Batch, np.ndarray]:
        """A batch, and the [K + 1, B] serials of its positions, NONE past the end of a chain."""
        options = self._options
        count, unrolled = options.batch_size, options.unroll_moves
        targets = self._targets_past_the_end(rng)
        later_steps = np.array(
            [rng.integers(1, max(unrolled, 2)), unrolled] if options.consistency_weight else [], "i4"
        )
        slots = np.empty((unrolled + 1, count), np.int64)
        with self._lock:
            kernels.draw(self._sums, rng.random(count), slots[0])
            kernels.unroll(
                self._records, self._moves, self._policies, slots, self._gamma, options.return_steps, tuple(targets)
            )
            priorities = self._sums[len(self._records) + slots[0]]
            later = slots[later_steps].ravel()
            batch = Batch(
                seen=self._seen(slots[0]),
                targets=targets,
                weights=((priorities.min() / priorities) ** options.importance_exponent).astype(np.float32),
                later_steps=later_steps,
                later_seen=self._seen(later),
                later_mask=(later != NONE).astype(np.float32),
            )
            return batch, np.where(slots == NONE, NONE, self._records["serial"][slots])

    def refresh(self, serials: np.ndarray, values: np.ndarray, likeliest: np.ndarray) -> None:
        """Takes the network's [K + 1, B] outputs for a sampled batch, and renews the sampled positions' priorities."""
        with self._lock:
            held, slots = self._holds(serials), serials % len(self._records)  # another worker may have replaced some
            self._records["value"][slots[held]] = values[held]
            self._records["likeliest"][slots[held]] = likeliest[held]
            self._prioritise(slots[0, held[0]])

    def state(self) -> Arrays:
        used = min(self.added, len(self._records))
        return {name: array[:used] for name, array in self._arrays().items()}

    def restore(self, state: Arrays) -> None:
        """Fills an empty replay. Of a larger one it keeps the newest decisions."""
        serials = state["records"]["serial"]
        self.added = int(serials.max(initial=NONE)) + 1
        kept = serials >= max(self.added - len(self._records), 0)
        slots = serials[kept] % len(self._records)
        for name, array in self._arrays().items():
            saved = state[name]
            if (saved.shape[1:], saved.dtype) != (array.shape[1:], array.dtype):
                raise UserError(f"the saved replay's {name} do not fit these flags; start a new run with --init_from")
            array[slots] = saved if kept.all() else saved[kept]
        self._prioritise(slots)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {
            "records": self._records,
            "moves": self._moves,
            "policies": self._policies,
            "observations": self._observations,
        }

    def _holds(self, serials: np.ndarray) -> np.ndarray:
        return (serials != NONE) & (self._records["serial"][serials % len(self._records)] == serials)

    def _prioritise(self, slots: np.ndarray) -> None:
        options = self._options
        kernels.prioritise(
            self._records, self._sums, slots, self._gamma, options.return_steps, options.priority_exponent
        )

    def _look_back(self, slots: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
        history = np.empty((len(slots), length), np.int64)
        moves = np.empty((*history.shape, self._moves.shape[1]), np.int32)
        kernels.look_back(self._records, self._moves, slots, history, moves)
        return history, moves

    def _seen(self, slots: np.ndarray) -> Seen:
        history, moves = self._look_back(slots, self._options.history)
        return Seen(self._observations[history], move_codes(moves, self._action_count))

    def _targets_past_the_end(self, rng: np.random.Generator) -> Targets:
        """Random single actions that earn nothing, with a uniform policy and no option."""
        options, actions = self._options, self._action_count
        positions = (options.unroll_moves + 1, options.batch_size)
        moves = np.full((options.unroll_moves, options.batch_size, options.max_option_length), NO_ACTION, np.int32)
        moves[..., 0] = rng.integers(actions, size=moves.shape[:2])
        option_rows = np.zeros((*positions, options.max_option_length - 1, actions + 1), np.float32)
        option_rows[..., -1] = 1
        rewards, values, *masks = np.zeros((5, *positions), np.float32)
        return Targets(
            moves, rewards[1:], values, np.full((*positions, actions), 1 / actions, "f4"), option_rows, *masks
        )

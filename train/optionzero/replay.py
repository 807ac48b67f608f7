"""The prioritised replay of decisions that all workers share."""

import threading
from typing import NamedTuple

import numpy as np

from environment.spec import EnvironmentSpec
from errors import UserError
from model.optionzero.batch import Batch, ObservationHistory, Targets
from options import OptionZeroOptions
from search import NO_ACTION
from train.agent import Arrays
from train.optionzero import kernels
from train.optionzero.history import move_codes
from train.optionzero.kernels import NONE

CURSORS, MEAN_SWEEP = 8, 64  # sweeps of reanalysis at a time, and the batches for which one lasts
FRESH_BATCHES = 32


class Decisions(NamedTuple):
    """One search, and the move that followed it, in each of B games."""

    observations: np.ndarray  # [B, ...]; where the search began
    moves: np.ndarray  # [B, L] int32; as played, but whole if the episode came to its true end midway
    rewards: np.ndarray  # [B]; those received, discounted within the move
    values: np.ndarray  # [B]; of the search
    policies: np.ndarray  # [B, A]; its policy
    likeliest: np.ndarray  # [B]; the network's likeliest action
    had_option: np.ndarray  # [B] bool; an option could have been played
    terminated: np.ndarray  # [B] bool
    life_lost: np.ndarray  # [B] bool


class Replay:
    def __init__(self, options: OptionZeroOptions, spec: EnvironmentSpec, gamma: float) -> None:
        capacity = options.replay_size
        self._options, self._gamma, self._spec = options, float(gamma), spec
        self._lock = threading.Lock()
        self._records = np.zeros(capacity, kernels.RECORD)
        self._records["serial"] = NONE
        self._moves = np.zeros((capacity, options.max_option_length), np.int32)
        self._policies = np.zeros((capacity, spec.action_count), np.float32)
        # One more than the capacity: slot NONE is the last, and stays blank.
        self._observations = np.zeros((capacity + 1, *spec.observation_shape), spec.observation_dtype)
        self._sums = np.zeros(2 * capacity)
        self._cursors = np.zeros(CURSORS, np.int64)  # where the sweeps of reanalysis are, as serials
        self._fresh = np.zeros(FRESH_BATCHES * options.batch_size, np.int64)  # the slots that were searched last
        self._searched = 0  # how many have entered `_fresh`
        self._first = 0  # no older serial is held, though a replay that has grown at a resume has room for some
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
            self._note_searched(slots)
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
            self._draw(rng.random(count), slots[0])
            stored = self._records, self._moves, self._policies
            kernels.unroll(*stored, slots, self._return_rule(), options.commit_to_options, tuple(targets))
            priorities = self._sums[len(self._records) + slots[0]]
            later = slots[later_steps].ravel()
            batch = Batch(
                history=self._history(slots[0]),
                targets=targets,
                weights=((priorities.min() / priorities) ** options.importance_exponent).astype(np.float32),
                later_steps=later_steps,
                later_history=self._history(later),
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

    def sweep(self, rng: np.random.Generator, count: int) -> tuple[ObservationHistory, np.ndarray]:
        """The histories and serials of about `count` decisions to search again.

        A few sweeps run backwards in time from random places, so what follows a decision has just been searched too.
        """
        with self._lock:
            oldest = max(self.added - len(self._records), self._first)
            restarting = (rng.random(CURSORS) < 1 / MEAN_SWEEP) | (self._cursors <= oldest)
            self._cursors[restarting] = rng.integers(oldest, self.added, restarting.sum())
            serials = oldest + (self._cursors[:, None] - oldest - np.arange(-(-count // CURSORS))) % (
                self.added - oldest
            )
            self._cursors = serials[:, -1] - 1
            return self._history(serials.ravel() % len(self._records)), serials.ravel()

    def revise(
        self,
        serials: np.ndarray,
        values: np.ndarray,
        own_values: np.ndarray,
        policies: np.ndarray,
        likeliest: np.ndarray,
    ) -> None:
        """Takes what new searches found for these decisions.

        Where no move has followed, it takes the network's own value. A state that is only ever seen at a time limit has
        no outcome to correct the rewards that a search imagines there, and its value would grow with each search.
        """
        with self._lock:
            held = self._holds(serials)
            slots = serials[held] % len(self._records)
            has_outcome = self._records["terminated"][slots] | (self._records["next"][slots] != NONE)
            self._records["value"][slots] = np.where(has_outcome, values[held], own_values[held])
            self._records["likeliest"][slots] = likeliest[held]
            self._policies[slots] = policies[held]
            self._note_searched(slots)
            self._prioritise(slots)

    def state(self) -> Arrays:
        used = min(self.added, len(self._records))
        return {name: array[:used] for name, array in self._arrays().items()}

    def restore(self, state: Arrays) -> None:
        """Fills an empty replay. Of a larger one it keeps the newest decisions."""
        serials = state["records"]["serial"]
        self.added = int(serials.max(initial=NONE)) + 1
        kept = serials >= max(self.added - len(self._records), 0)
        self._first = int(serials[kept].min(initial=self.added))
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

    def _note_searched(self, slots: np.ndarray) -> None:
        self._fresh[(self._searched + np.arange(len(slots))) % len(self._fresh)] = slots
        self._searched += len(slots)

    def _draw(self, uniforms: np.ndarray, slots: np.ndarray) -> None:
        """By priority. With reanalysis only among the decisions that were searched last, so no target is stale."""
        if self._options.reanalyse and self._searched >= len(self._fresh):
            masses = self._sums[len(self._records) + self._fresh].cumsum()
            slots[:] = self._fresh[masses.searchsorted(uniforms * masses[-1])]
        else:
            kernels.draw(self._sums, uniforms, slots)

    def _return_rule(self) -> kernels.ReturnRule:
        options = self._options
        return kernels.ReturnRule(
            self._gamma, options.return_steps, options.cut_returns, options.return_ageing, self.added
        )

    def _prioritise(self, slots: np.ndarray) -> None:
        stored = self._records, self._moves, self._policies
        kernels.prioritise(*stored, self._sums, slots, self._return_rule(), self._options.priority_exponent)

    def _look_back(self, slots: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
        history = np.empty((len(slots), length), np.int64)
        moves = np.empty((*history.shape, self._moves.shape[1]), np.int32)
        kernels.look_back(self._records, self._moves, slots, history, moves)
        return history, moves

    def _history(self, slots: np.ndarray) -> ObservationHistory:
        history, moves = self._look_back(slots, self._options.history)
        return ObservationHistory(
            self._spec.split(self._observations[history]), move_codes(moves, self._spec.action_count)
        )

    def _targets_past_the_end(self, rng: np.random.Generator) -> Targets:
        """Random moves that earn nothing, with a uniform policy and no option.

        Where self-play makes single steps, the lengths of these moves also say how many steps may be joined into one.
        """
        options, actions, longest = self._options, self._spec.action_count, self._options.max_option_length
        positions, shape = (options.unroll_moves + 1, options.batch_size), (options.unroll_moves, options.batch_size)
        lengths = 1 if options.commit_to_options else joined_lengths(rng, (*shape, 1), longest)
        moves = np.where(
            np.arange(longest) < lengths, rng.integers(actions, size=(*shape, longest), dtype="i4"), NO_ACTION
        )
        option_rows = np.zeros((*positions, longest - 1, actions + 1), np.float32)
        option_rows[..., -1] = 1
        rewards, values, mask, reward_mask = np.zeros((4, *positions), np.float32)
        policies = np.full((*positions, actions), 1 / actions, np.float32)
        option_mask = np.zeros(option_rows.shape[:-1], np.float32)
        return Targets(moves, rewards[1:], values, policies, option_rows, mask, reward_mask[1:], option_mask)


def joined_lengths(rng: np.random.Generator, shape: tuple[int, ...], longest: int) -> np.ndarray:
    """Half are 1, a quarter are `longest`, and a quarter are anything from 1 to that."""
    return (rng.integers(4 * longest, size=shape) - 2 * longest + 1).clip(1, longest)

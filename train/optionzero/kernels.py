"""The replay's compiled half: training targets, and the sum tree of priorities.

They share one file because numba's cache does not notice changes in another. Every decision gets the next serial
number and lives in slot serial % capacity. An episode is a chain of serials, so the replay needs no notion of workers.
A chain that stops without `terminated` is *open*: under way, timed out, crashed or left by a resume. Its last decision
serves only for its value and policy, since nothing is known after it. After a time-out it is a search of the final
observation, whose move was never played.

    records   [capacity] RECORD
    moves     [capacity, L] int32
    policies  [capacity, A] float32
    sums      [2 * capacity]; slot i's priority is at capacity + i, and entry j is the sum of 2j and 2j + 1
"""

from typing import NamedTuple

import numpy as np

from jit import njit
from search.records import NO_ACTION

Array = np.ndarray

NONE = -1  # in place of a decision, by serial or by slot

RECORD = np.dtype(
    [
        ("serial", "i8"),
        ("previous", "i8"),
        ("next", "i8"),
        ("reward", "f4"),  # discounted within the move
        ("value", "f4"),  # the search's, until an update or a new search replaces it
        ("length", "i4"),  # of the move as planned
        ("likeliest", "i4"),  # the network's, without noise
        ("had_option", "?"),
        ("terminated", "?"),
        ("life_lost", "?"),
    ],
    align=True,
)


class ReturnRule(NamedTuple):
    gamma: float
    steps: int
    cut: bool  # --cut_returns
    ageing: int  # --return_ageing
    now: int  # the next serial


kernel = njit(nogil=True, error_model="numpy")


@kernel
def slot_of(records: Array, serial: int) -> int:
    """NONE if there is no such decision, or no longer."""
    if serial == NONE or records[serial % len(records)].serial != serial:
        return NONE
    return serial % len(records)


@kernel
def has_outcome(records: Array, slot: int) -> bool:
    return records[slot].terminated or records[slot].next != NONE


@kernel
def value_target(records: Array, moves: Array, policies: Array, slot: int, rule: ReturnRule, given_move: bool) -> float:
    """z = V + c (u + gamma^l z' - V), over whole moves until they span the horizon, where z = V.

    c is 1, or with `rule.cut` the search's probability of the action over that of its favourite: the return then
    stops at exploration, and at what has since turned out a mistake. `given_move` makes the first c 1.
    """
    horizon = max(1, rule.steps - (rule.now - records[slot].serial) // rule.ageing) if rule.ageing else rule.steps
    total, weight, steps = 0.0, 1.0, 0
    while steps < horizon and has_outcome(records, slot):
        record = records[slot]
        if rule.cut and (steps or not given_move):
            favourite = 0.0
            for action in range(policies.shape[1]):
                favourite = max(favourite, policies[slot, action])
            agreement = policies[slot, moves[slot, 0]] / favourite
            total += weight * (1 - agreement) * record.value
            weight *= agreement
        total += weight * record.reward
        if record.terminated or record.life_lost:
            return total
        weight *= rule.gamma**record.length
        steps += record.length
        slot = record.next % len(records)
    return total + weight * records[slot].value


@kernel
def option_target(records: Array, moves: Array, policies: Array, slot: int, committed: bool, rows: Array) -> int:
    """Writes the actions played from `slot` on into [L - 1, A + 1] `rows` of pure stop, while they were the likeliest.

    Returns how many rows count. They are conditional on the likeliest first action, so none does after another one.
    A later departure is a stop if the agent is `committed` to its options. Otherwise it is mere exploration, which
    leaves the rest unknown.
    """
    if records[slot].length == 1 and moves[slot, 0] != records[slot].likeliest:
        return 0
    row = 0
    while row < len(rows):
        record = records[slot]
        if moves[slot, 0] != record.likeliest or (record.had_option and record.length == 1):
            return len(rows) if committed else row
        for position in range(1, min(record.length, len(rows) - row + 1)):
            rows[row, moves[slot, position]], rows[row, -1] = 1, 0
            row += 1
        if record.terminated or row == len(rows):
            break
        if record.next == NONE:
            return row
        slot = record.next % len(records)
        share = policies[slot, records[slot].likeliest]
        rows[row, records[slot].likeliest], rows[row, -1] = share, 1 - share
        row += 1
    return len(rows)


@kernel
def join_moves(records: Array, moves: Array, slot: int, gamma: float, move: Array) -> tuple[float, int]:
    """Overwrites [L] `move` with the one at `slot`, joined to those after it while all were the likeliest and fit.

    They may take as many slots as `move` had filled. Where the episode ends, its remaining actions stay, as actions
    past the end. Returns the reward, and the slot of the last decision that was joined.
    """
    reward, length = 0.0, 0
    while True:
        record = records[slot]
        for position in range(record.length):
            move[length + position] = moves[slot, position]
        reward += gamma**length * record.reward
        length += record.length
        if moves[slot, 0] != record.likeliest:
            break
        if record.terminated:
            return reward, slot
        following = record.next % len(records)
        end = length + records[following].length
        if end > len(move) or move[end - 1] == NO_ACTION:
            break
        if not has_outcome(records, following) or moves[following, 0] != records[following].likeliest:
            break
        slot = following
    for position in range(length, len(move)):
        move[position] = NO_ACTION
    return reward, slot


@kernel
def unroll(
    records: Array,
    moves: Array,
    policies: Array,
    slots: Array,
    rule: ReturnRule,
    committed: bool,
    targets: tuple[Array, ...],
) -> None:
    """Follows slots[0] through the rest of [K + 1, B] `slots`, and writes a Targets that held those past an end."""
    out_moves, rewards, values, out_policies, option_rows, mask, reward_mask, option_mask = targets
    for b in range(slots.shape[1]):
        slot, ended = slots[0, b], False
        for k in range(len(slots)):
            slots[k, b], known_rows = slot, option_mask.shape[2] * ended
            mask[k, b] = ended or slot != NONE
            if slot != NONE:
                values[k, b] = value_target(records, moves, policies, slot, rule, False)
                for action in range(policies.shape[1]):
                    out_policies[k, b, action] = policies[slot, action]
                known_rows = option_target(records, moves, policies, slot, committed, option_rows[k, b])
            for row in range(known_rows):
                option_mask[k, b, row] = 1
            if k == len(rewards):
                break
            if slot != NONE and has_outcome(records, slot):
                rewards[k, b], last = join_moves(records, moves, slot, rule.gamma, out_moves[k, b])
                slot, ended, reward_mask[k, b] = slot_of(records, records[last].next), records[last].terminated, 1
            else:
                slot, reward_mask[k, b] = NONE, ended


@kernel
def look_back(records: Array, moves: Array, slots: Array, history_slots: Array, history_moves: Array) -> None:
    """Fills the [N, H] slots of the decisions up to each of `slots`, and the [N, H, L] moves that led to them."""
    for n, slot in enumerate(slots):
        for age in range(history_slots.shape[1] - 1, -1, -1):
            history_slots[n, age] = slot
            if slot != NONE:
                slot = slot_of(records, records[slot].previous)
            for position in range(moves.shape[1]):
                history_moves[n, age, position] = NO_ACTION if slot == NONE else moves[slot, position]


@kernel
def prioritise(
    records: Array, moves: Array, policies: Array, sums: Array, slots: Array, rule: ReturnRule, exponent: float
) -> None:
    """Sets each slot's priority to (|z - V| + 1e-6) ** exponent."""
    for slot in slots:
        error = abs(value_target(records, moves, policies, slot, rule, True) - records[slot].value) if exponent else 0.0
        if not np.isfinite(error):  # it would spread to the root of the sums, and every draw would be the same
            error = 0.0
        index = len(records) + slot
        sums[index] = (error + 1e-6) ** exponent
        while index > 1:
            index //= 2
            sums[index] = sums[2 * index] + sums[2 * index + 1]


@kernel
def draw(sums: Array, uniforms: Array, slots: Array) -> None:
    """Turns draws from [0, 1) into slots, each as likely as its priority."""
    capacity = len(sums) // 2
    for n, uniform in enumerate(uniforms):
        mass, index = uniform * sums[1], 1
        while index < capacity:
            index *= 2
            if mass >= sums[index] and sums[index + 1] > 0:  # rounding must not lead into an empty slot
                mass -= sums[index]
                index += 1
        slots[n] = index - capacity

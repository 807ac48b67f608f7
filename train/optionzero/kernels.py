"""The replay's compiled half: training targets, and the sum tree of priorities.

They share one file because numba's cache does not notice changes in another. Every decision gets the next serial
number and lives in slot serial % capacity. An episode is a chain of serials, so the replay needs no notion of workers.
A chain that stops without `terminated` is *open*: under way, timed out, crashed or left by a resume. Its last decision
serves only as a value to bootstrap from, since its move may have been cut short and nothing is known after it.

    records   [capacity] RECORD
    moves     [capacity, L] int32
    policies  [capacity, A] float32
    sums      [2 * capacity]; slot i's priority is at capacity + i, and entry j is the sum of 2j and 2j + 1
"""

import numba
import numpy as np

from search.records import NO_ACTION

Array = np.ndarray

NONE = -1  # in place of a serial or a slot

RECORD = np.dtype(
    [
        ("serial", "i8"),
        ("previous", "i8"),
        ("next", "i8"),
        ("reward", "f4"),  # discounted within the move
        ("value", "f4"),  # the search's, until an update refreshes it
        ("length", "i4"),  # of the move as planned
        ("likeliest", "i4"),  # the network's, without noise
        ("had_option", "?"),
        ("terminated", "?"),
        ("life_lost", "?"),
    ],
    align=True,
)

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


@kernel
def slot_of(records: Array, serial: int) -> int:
    """NONE if there is no such decision, or no longer."""
    if serial == NONE or records[serial % len(records)].serial != serial:
        return NONE
    return serial % len(records)


@kernel
def value_target(records: Array, slot: int, gamma: float, horizon: int) -> float:
    """z = sum_j gamma^D_j u_j + gamma^D_J V_J, over whole moves until they span D_J >= horizon steps."""
    total, steps = 0.0, 0
    while steps < horizon:
        record = records[slot]
        if record.terminated or record.life_lost:
            return total + gamma**steps * record.reward
        if record.next == NONE:
            break
        total += gamma**steps * record.reward
        steps += record.length
        slot = record.next % len(records)
    return total + gamma**steps * records[slot].value


@kernel
def option_target(records: Array, moves: Array, policies: Array, slot: int, rows: Array) -> bool:
    """Writes the actions played from `slot` on into [L - 1, A + 1] `rows` of pure stop, while they were the likeliest.

    Returns whether the rows count. They are conditional on the likeliest first action, so not after another one.
    """
    if records[slot].length == 1 and moves[slot, 0] != records[slot].likeliest:
        return False
    row = 0
    while row < len(rows):
        record = records[slot]
        if moves[slot, 0] != record.likeliest or (record.had_option and record.length == 1):
            break
        for position in range(1, min(record.length, len(rows) - row + 1)):
            rows[row, moves[slot, position]], rows[row, -1] = 1, 0
            row += 1
        if record.terminated or row == len(rows):
            break
        if record.next == NONE:
            return False
        slot = record.next % len(records)
        share = policies[slot, records[slot].likeliest]
        rows[row, records[slot].likeliest], rows[row, -1] = share, 1 - share
        row += 1
    return True


@kernel
def unroll(
    records: Array,
    moves: Array,
    policies: Array,
    slots: Array,
    gamma: float,
    horizon: int,
    targets: tuple[Array, ...],
) -> None:
    """Follows slots[0] through the rest of [K + 1, B] `slots`, and writes a Targets that held those past an end."""
    out_moves, rewards, values, out_policies, option_rows, policy_mask, outcome_mask, option_mask = targets
    for b in range(slots.shape[1]):
        slot, ended = slots[0, b], False
        for k in range(len(slots)):
            slots[k, b] = slot
            if slot == NONE:
                policy_mask[k, b] = outcome_mask[k, b] = option_mask[k, b] = ended
                continue
            record = records[slot]
            ended = record.terminated
            values[k, b] = value_target(records, slot, gamma, horizon)
            for action in range(policies.shape[1]):
                out_policies[k, b, action] = policies[slot, action]
            policy_mask[k, b] = 1
            outcome_mask[k, b] = ended or record.next != NONE
            option_mask[k, b] = option_target(records, moves, policies, slot, option_rows[k, b])
            if k < len(rewards):
                rewards[k, b] = record.reward
                for position in range(moves.shape[1]):
                    out_moves[k, b, position] = moves[slot, position]
            slot = slot_of(records, record.next)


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
def prioritise(records: Array, sums: Array, slots: Array, gamma: float, horizon: int, exponent: float) -> None:
    """Sets each slot's priority to (|z - V| + 1e-6) ** exponent."""
    for slot in slots:
        error = abs(value_target(records, slot, gamma, horizon) - records[slot].value)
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

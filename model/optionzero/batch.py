"""What the networks are given: arrays outside the graph, placeholders inside it."""

from typing import Any, NamedTuple

Values = Any  # np.ndarray or tf.Tensor


class ObservationHistory(NamedTuple):
    """The observations of the last H decisions, oldest first; zeros before the episode began."""

    observations: Values  # the name of each part: [B, H, ...]
    move_codes: Values  # [B, H] float32; of the move that led to each: action / A, or 1 for any option


class Targets(NamedTuple):
    """B positions, each unrolled through the K moves that followed it. A mask is 0 where the future is unknown."""

    moves: Values  # [K, B, L] int32
    rewards: Values  # [K, B] float32, like all below
    values: Values  # [K + 1, B]
    policies: Values  # [K + 1, B, A]
    option_rows: Values  # [K + 1, B, L - 1, A + 1]
    mask: Values  # [K + 1, B]; for a position's value and policy
    reward_mask: Values  # [K, B]
    option_mask: Values  # [K + 1, B, L - 1]


class Batch(NamedTuple):
    history: ObservationHistory
    targets: Targets
    weights: Values  # [B] float32; undo the bias of prioritised sampling
    later_steps: Values  # [C] int32; the unroll steps of the consistency loss, none if that is off
    later_history: ObservationHistory  # [C * B, ...]; what was really seen there
    later_mask: Values  # [C * B] float32; 0 past the episode's end

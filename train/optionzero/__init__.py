"""OptionZero: self-play with search, a shared replay, and unrolled updates."""

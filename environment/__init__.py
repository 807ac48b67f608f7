"""One batched interface, and the mazes, GridWorld and outside simulators behind it."""

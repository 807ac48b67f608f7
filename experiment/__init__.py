"""Plays trained agents: one step at a time to watch them, or in batches to score them."""

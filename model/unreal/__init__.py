"""The UNREAL network, its actor-critic loss and its auxiliary tasks."""

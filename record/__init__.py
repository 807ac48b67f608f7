"""The run folder: configuration, checkpoints and logs."""

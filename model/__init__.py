"""Builds graphs. No sessions, threads or files."""

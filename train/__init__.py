"""The two agents, and the thread loop that they share."""

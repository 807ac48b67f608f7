"""UNREAL: workers, their replay, and the player."""

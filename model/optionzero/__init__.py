"""OptionZero's networks and losses."""

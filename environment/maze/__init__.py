"""A first-person maze with the motion, rules and proportions of DeepMind Lab's navigation levels."""

"""Where trained policies go in a maze, against a random one, with and without the noise screen."""

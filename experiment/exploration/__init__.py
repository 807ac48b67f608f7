"""Where the surprise policy goes, against a random one, with and without the noise screen."""

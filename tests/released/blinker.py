"""An environment of which format 1 saw only a part: three of its picture's four channels, and not its vector."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Blinker(gymnasium.Env):
    observation_space = spaces.Dict(screen=spaces.Box(0, 255, (12, 12, 4), np.uint8), clock=spaces.Box(0, 100, (1,)))
    action_space = spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        reward = float(action == self.steps % 3)
        self.steps += 1
        return self.observe(), reward, self.steps == 9, False, {}

    def observe(self):
        screen = np.zeros((12, 12, 4), np.uint8)
        screen[self.steps :, :, self.steps % 4] = 255
        return {"screen": screen, "clock": np.float32([10 * self.steps])}


gymnasium.register("Blinker-v0", Blinker)

"""The network and each loss as the equations read: float64 NumPy, one step of one environment at a time."""

import numpy as np
import tensorflow.compat.v1 as tf


def relu(x):
    return np.maximum(x, 0)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x):
    return x - np.log(np.exp(x).sum())


def conv(x, kernel, stride):
    size = len(kernel)
    side = (len(x) - size) // stride + 1
    out = np.zeros((side, side, kernel.shape[3]))
    for i, j in np.ndindex(side, side):
        out[i, j] = np.tensordot(x[i * stride : i * stride + size, j * stride : j * stride + size], kernel, 3)
    return out


def deconv(x, kernel):
    """Each input pixel stamps the kernel onto the output, two pixels apart."""
    out = np.zeros((2 * len(x) + 2, 2 * len(x) + 2, kernel.shape[3]))
    for i, j in np.ndindex(len(x), len(x)):
        out[2 * i : 2 * i + 4, 2 * j : 2 * j + 4] += x[i, j] @ kernel
    return out


def n_step_return(t, rewards, values, terminated, truncated, final_values, gamma):
    total, discount = 0.0, 1.0
    for k in range(t, len(rewards)):
        total = total + discount * rewards[k]
        discount *= gamma
        if terminated[k]:
            return total
        if truncated[k]:
            return total + discount * final_values[k]
    return total + discount * values[-1]


def lambda_return(t, rewards, values, terminated, truncated, final_values, gamma, trace):
    """The weighted mean of the n-step returns, the longest taking the weight that is left."""
    longest = len(rewards) - t
    return sum(
        trace ** (n - 1)
        * (1 if n == longest else 1 - trace)
        * n_step_return(t, rewards[: t + n], values[: t + n + 1], terminated, truncated, final_values, gamma)
        for n in range(1, longest + 1)
    )


def q_target(t, rewards, best, terminated, truncated, gamma):
    """It stops short of a timed-out step, whose next frame is unknown."""
    end = next((k for k in range(t, len(rewards)) if truncated[k]), len(rewards))
    return n_step_return(t, rewards[:end], best[: end + 1], terminated, truncated, None, gamma)


def v_trace(s, rewards, values, terminated, truncated, final_values, gamma, ratios):
    """Equation 1 of Espeholt et al. 2018."""
    target = values[s]
    for t in range(s, len(rewards)):
        following = 0 if terminated[t] else final_values[t] if truncated[t] else values[t + 1]
        target = target + gamma ** (t - s) * np.prod(ratios[s : t + 1]) * (rewards[t] + gamma * following - values[t])
        if terminated[t] or truncated[t]:
            break
    return target


def pixel_change(before, after):
    cells = len(before) // 4 - 1
    start = (len(before) - 4 * cells) // 2
    change = np.abs(after / 255 - before / 255)[start : start + 4 * cells, start : start + 4 * cells]
    return change.reshape(cells, 4, cells, 4, 3).mean((1, 3, 4))


def thumbnail(frame):
    side = len(frame) // 8
    start = (len(frame) - 8 * side) // 2
    return frame[start : start + 8 * side, start : start + 8 * side].reshape(8, side, 8, side, -1).mean((1, 3)) / 255


def of_environment(batch, b):
    return tf.nest.map_structure(lambda x: x[:, b], batch)


def as_map(x):
    side = round((len(x) / 32) ** 0.5)
    return relu(x).reshape(side, side, 32)


class Reference:
    def __init__(self, state, config):
        self.w = {name.removeprefix("global/"): array.astype(float) for name, array in state.items()}
        self.options, self.gamma, self.centred = config.agent, config.run.gamma, config.network.centre_frames
        self.size = config.environment.frame_size
        self.one_hot = np.eye(len(self.w["policy/bias"]))

    def dense(self, name, x):
        return x @ self.w[f"{name}/kernel"] + self.w[f"{name}/bias"]

    def deconv(self, name, x):
        return deconv(x, self.w[f"{name}/kernel"]) + self.w[f"{name}/bias"]

    def convolve(self, frame, scope="encoder"):
        x = frame / 127.5 - 1 if self.centred else frame / 255
        for layer, stride in (("conv1", 4), ("conv2", 2)):
            x = np.pad(x, [(0, -len(x) % stride)] * 2 + [(0, 0)])
            x = relu(conv(x, self.w[f"{scope}/{layer}/kernel"], stride) + self.w[f"{scope}/{layer}/bias"])
        return x.ravel()

    def encode(self, frame, scope="encoder"):
        x = self.dense(f"{scope}/dense", self.convolve(frame, scope))
        return relu((x - x.mean()) / x.std() if self.options.layer_norm else x)

    def cores(self, data):
        cell, output = np.split(data.core_state[0], 2)
        for frame, action, reward in zip(data.frames, data.last_actions, data.last_rewards, strict=True):
            past = np.append(self.one_hot[action], reward)
            if action < 0:
                cell, output, past = 0 * cell, 0 * output, 0 * past
            gates = self.dense("core", np.append(self.encode(frame), past)) + output @ self.w["core/recurrent_kernel"]
            i, g, f, o = np.split(gates, 4)
            cell = sigmoid(f + 1) * cell + sigmoid(i) * np.tanh(g)
            output = sigmoid(o) * np.tanh(cell)
            yield output

    def pixel_q(self, core):
        x = as_map(self.dense("pixel_change/map", core))
        value, advantage = self.deconv("pixel_change/value", x), self.deconv("pixel_change/advantage", x)
        if self.options.pixel_change_relu:
            value, advantage = relu(value), relu(advantage)
        cells = self.size // 4 - 1
        return np.moveaxis(value + advantage - advantage.mean(2, keepdims=True), 2, 0)[:, :cells, :cells]

    def surprise_q(self, core):
        value, advantage = (self.dense(f"surprise_pursuit/{name}", core) for name in ("value", "advantage"))
        if not self.options.normalise_surprise:
            value, advantage = relu(value), relu(advantage)
        return self.options.surprise_q_scale * (value + advantage - advantage.mean())

    def decode(self, scope, x):
        x = as_map(self.dense(f"{scope}/map", x))
        x = relu(self.deconv(f"{scope}/deconv2", relu(self.deconv(f"{scope}/deconv1", x))))
        return self.deconv(f"{scope}/deconv3", x)[1 : 1 + self.size, 1 : 1 + self.size]

    def prediction_errors(self, core, action, before, after):
        """Those of the predictor and of copying."""
        x = np.append(core, self.one_hot[action]) if self.options.predict_with_action else core
        if self.options.prediction_target == "features":
            before, after = (self.encode(frame, "slow_encoder") for frame in (before, after))
            before, after = ((features - features.mean()) / features.std() for features in (before, after))
            guess = self.dense("feature_prediction/output", relu(self.dense("feature_prediction/hidden", x)))
        elif self.options.prediction_target == "thumbnail":
            before, after = thumbnail(before).ravel(), thumbnail(after).ravel()
            guess = sigmoid(
                self.dense("thumbnail_prediction/output", relu(self.dense("thumbnail_prediction/hidden", x)))
            )
        else:
            before, after = before / 255, after / 255
            if self.options.prediction_target == "pixels":
                guess = sigmoid(self.decode("pixel_prediction", x))
            else:
                guess = before + np.tanh(self.decode("change_prediction", x))
        return ((guess - after) ** 2).sum(), ((before - after) ** 2).sum()

    def reward_prediction_loss(self, frames, reward):
        hidden = relu(self.dense("reward_prediction/hidden", np.concatenate([self.convolve(f) for f in frames])))
        return -log_softmax(self.dense("reward_prediction/logits", hidden))[
            0 if reward == 0 else 1 if reward > 0 else 2
        ]


class Sequence:
    """One environment's sequence, passed through the reference."""

    def __init__(self, reference, batch, b):
        self.reference = reference
        self.data = data = of_environment(batch, b)
        self.cores = list(reference.cores(data))
        self.legal = data.legal if len(data.legal) else np.ones((len(self.cores), len(reference.one_hot)), bool)
        logits = [reference.dense("policy", core) for core in self.cores]
        self.log_policy = [log_softmax(x) for x in np.where(self.legal, logits, -1e4)]
        self.values = [reference.dense("value", core)[0] for core in self.cores]
        self.steps = range(len(data.actions))
        self.with_next_frame = [t for t in self.steps if not (data.terminated[t] or data.truncated[t])]
        self.arguments = (
            data.rewards,
            self.values,
            data.terminated,
            data.truncated,
            data.final_values,
            reference.gamma,
        )

    def log_probability(self, t):
        return self.log_policy[t][self.data.actions[t]]

    def q_errors(self, q_function, rewards, gamma):
        """(target, Q) of each step that counts; `rewards` has only the steps that have a next frame."""
        data, q = self.data, [q_function(core) for core in self.cores]
        rewards = [rewards.get(t, 0) for t in range(len(data.actions))]
        best = [values[legal].max(0) for values, legal in zip(q, self.legal, strict=True)]
        return [
            (q_target(t, rewards, best, data.terminated, data.truncated, gamma), q[t][data.actions[t]])
            for t in self.steps
            if not data.truncated[t]
        ]

    def prediction_errors(self):
        frames, actions = self.data.frames, self.data.actions
        errors = self.reference.prediction_errors
        return {t: errors(self.cores[t], actions[t], frames[t], frames[t + 1]) for t in self.with_next_frame}

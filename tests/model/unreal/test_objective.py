import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from config import configuration
from model.unreal.batches import NO_ACTION, RewardWindows, Sequences
from model.unreal.network import Network
from model.unreal.objective import Objective
from model.weights import Weights
from tests.model.unreal import reference
from train.runtime import Runtime

STEPS, COUNT, ACTIONS = 5, 3, 4
EVERYTHING = {"use_surprise_pursuit": True, "use_replay_policy": True, "use_self_imitation": True}
VARIANTS = {
    "default": {},
    "literal": {"preset": "paper", "surprise_sign": -1.0},
    "fast": {"preset": "fast", "prediction_share": 0.5},
    "change": {"prediction_target": "change"},
    "features": {"prediction_target": "features"},
}


def random_sequences(random):
    """The first environment terminates inside the sequence, the second times out, the third does both at its ends."""
    terminated, truncated = np.zeros((2, STEPS, COUNT), bool)
    terminated[2, 0] = truncated[2, 1] = truncated[0, 2] = terminated[-1, 2] = True
    actions = random.integers(ACTIONS, size=(STEPS + 1, COUNT), dtype=np.int32)
    last_actions = actions.copy()
    last_actions[1:][terminated | truncated] = NO_ACTION
    return Sequences(
        frames=random.integers(256, size=(STEPS + 1, COUNT, 84, 84, 3), dtype=np.uint8),
        last_actions=last_actions,
        last_rewards=random.normal(size=(STEPS + 1, COUNT)).astype(np.float32),
        actions=actions[1:],
        log_probabilities=np.log(random.uniform(0.1, 0.6, (STEPS, COUNT))).astype(np.float32),
        terminated=terminated,
        truncated=truncated,
        core_state=random.normal(size=(COUNT, 512)).astype(np.float32),
    )


class Case:
    def __init__(self, flags, precision="float32"):
        random = np.random.default_rng(0)
        config = configuration.resolve(EVERYTHING | flags)
        self.options, self.rollout, self.replay = config.agent, random_sequences(random), random_sequences(random)
        frames = random.integers(256, size=(4, 3, 84, 84, 3), dtype=np.uint8)
        self.windows = RewardWindows(frames, np.float32([0, 2, -1, 1]), np.array([True, True, True, False]))
        self.runtime = Runtime("cpu", precision, seed=0)
        self.weights = Weights(self.runtime.store, self.runtime.dtype)
        with self.runtime.building():
            network = Network(self.weights, config.agent, ACTIONS)
            batches = [Sequences._make(map(tf.constant, batch)) for batch in (self.rollout, self.replay)]
            windows = RewardWindows._make(map(tf.constant, self.windows))
            self.objective = Objective(network, config.run.gamma, *network.unroll(batches), windows)
        # Wider than at the start of training, or every head would give nearly the same for all frames.
        self.runtime.restore({name: 2 * array for name, array in self.runtime.state().items()})
        self.metrics = self.runtime.session.run(self.objective.metrics)
        self.gamma = config.run.gamma

    def gradients(self, loss):
        with self.runtime.building():
            return self.runtime.session.run(self.weights.gradients(loss))

    def through_reference(self):
        self.reference = reference.Reference(self.runtime.state(), self.options, self.gamma)
        self.rollouts = [reference.Sequence(self.reference, self.rollout, b) for b in range(COUNT)]
        self.replays = [reference.Sequence(self.reference, self.replay, b) for b in range(COUNT)]
        return self


@pytest.fixture(scope="module", params=VARIANTS)
def case(request):
    return Case(VARIANTS[request.param]).through_reference()


def close(expected):
    return pytest.approx(expected, rel=3e-4, abs=1e-4)


def test_actor_critic(case):
    policy = value = entropy = 0
    for s in case.rollouts:
        for t in s.steps:
            advantage = reference.lambda_return(t, *s.arguments, case.options.gae_lambda) - s.values[t]
            policy -= s.log_probability(t) * advantage
            value += advantage**2 / 2
            entropy -= np.exp(s.log_policy[t]) @ s.log_policy[t]
    assert case.metrics["policy_loss"] == close(policy)
    assert case.metrics["value_loss_weighted"] == close(0.5 * value)
    assert case.metrics["entropy_loss_weighted"] == close(-case.options.entropy_beta * entropy)
    assert case.metrics["entropy"] == close((entropy, STEPS * COUNT - 2))


def test_value_replay_and_self_imitation(case):
    advantages = {(s, t): reference.n_step_return(t, *s.arguments) - s.values[t] for s in case.replays for t in s.steps}
    assert case.metrics["value_replay_loss"] == close(sum(a**2 / 2 for a in advantages.values()))
    imitation = -sum(s.log_probability(t) * max(a, 0) for (s, t), a in advantages.items())
    assert case.metrics["self_imitation_loss"] == close(imitation)


def test_replay_policy(case):
    loss = 0
    for s in case.replays:
        ratios = np.minimum(1, np.exp([s.log_probability(t) for t in range(STEPS)] - s.data.log_probabilities))
        for t in s.steps:
            future = 0 if s.data.terminated[t] else reference.v_trace(t + 1, *s.arguments, ratios)
            loss -= s.log_probability(t) * ratios[t] * (s.data.rewards[t] + case.gamma * future - s.values[t])
    assert case.metrics["replay_policy_loss"] == close(loss)


def test_pixel_control(case):
    loss = 0
    for s in case.replays:
        changes = {t: reference.pixel_change(*s.data.frames[t : t + 2]) for t in s.with_next_frame}
        loss += sum(((target - q) ** 2).sum() / 2 for target, q in s.q_errors(case.reference.pixel_q, changes, 0.9))
    assert case.metrics["pixel_change_loss"] == close(loss)
    assert case.metrics["pixel_change_loss_weighted"] == close(0.05 * loss)


def test_reward_prediction(case):
    losses = map(case.reference.reward_prediction_loss, case.windows.frames[:3], case.windows.rewards[:3])
    assert case.metrics["reward_prediction_loss"] == close(sum(losses))


def test_prediction_and_surprise(case):
    seen = {s: s.prediction_errors() for s in case.replays[: 2 if case.options.prediction_share < 1 else COUNT]}
    errors = np.array([pair for pairs in seen.values() for pair in pairs.values()])
    assert case.metrics["pixel_prediction_loss"] == close(errors[:, 0].sum() / 2)
    assert case.metrics["prediction_vs_copy"] == close(tuple(errors.sum(0)))

    scale = case.options.surprise_sign * (0.1 / errors[:, 0].mean() if case.options.normalise_surprise else 1)
    pairs = []
    for s, by_step in seen.items():
        pairs += s.q_errors(case.reference.surprise_q, {t: scale * error for t, (error, _) in by_step.items()}, 0.9)
    targets, q = np.transpose(pairs)
    assert case.metrics["surprise_pursuit_loss"] == close(((targets - q) ** 2).sum() / 2)
    assert np.divide(*case.metrics["surprise_r2"]) == close(1 - ((targets - q) ** 2).mean() / targets.var())


def test_the_loss_is_the_sum_of_the_weighted_terms(case):
    weighted = [value for name, value in case.metrics.items() if name.endswith("_weighted")]
    assert len(weighted) == 10
    assert case.runtime.session.run(case.objective.loss) == close(sum(weighted))


def test_surprise_trains_its_head_and_the_trunk_but_not_the_predictor(case):
    reached = {name.split("/")[1] for name in case.gradients(case.objective.metrics["surprise_pursuit_loss"])}
    assert reached - {"policy", "value"} == {"encoder", "core", "surprise_pursuit"}


def test_targets_and_advantages_are_constants():
    case = Case({})
    policy, value = (case.gradients(case.objective.metrics[name]) for name in ("policy_loss", "value_loss"))
    assert "global/value/bias" not in policy
    case.through_reference()
    errors = [s.values[t] - reference.n_step_return(t, *s.arguments) for s in case.rollouts for t in s.steps]
    assert value["global/value/bias"] == close(sum(errors))


@pytest.mark.parametrize("target", ["pixels", "change", "features"])
def test_the_prediction_gradient_is_the_slope_of_its_loss(target):
    """End to end through the decoder, the LSTM and the encoder, against a finite difference of the reference."""
    case = Case({"prediction_target": target})
    gradients, state = case.gradients(case.objective.metrics["pixel_prediction_loss"]), case.runtime.state()
    direction = {name: gradient / np.linalg.norm(gradient) ** 2 for name, gradient in gradients.items()}

    def loss(distance):
        moved = {name: array.astype(float) + distance * direction.get(name, 0) for name, array in state.items()}
        model = reference.Reference(moved, case.options, case.gamma)
        errors = [reference.Sequence(model, case.replay, b).prediction_errors() for b in range(COUNT)]
        return sum(error for by_step in errors for error, _ in by_step.values()) / 2

    # Each array's direction is scaled to add 1 to the slope.
    assert (loss(1e-6) - loss(-1e-6)) / 2e-6 == pytest.approx(len(gradients), rel=2e-3)


def test_the_slow_encoder_follows_without_a_gradient():
    case = Case({"prediction_target": "features"})
    assert not any("slow" in name for name in case.gradients(case.objective.loss))
    name = "encoder/dense/kernel"
    before = case.runtime.state()
    np.testing.assert_array_equal(before[f"global/slow_{name}"], before[f"global/{name}"])
    case.runtime.restore({f"global/{name}": before[f"global/{name}"] + 1})
    with case.runtime.building():
        case.runtime.session.run([effect() for effect in case.objective.side_effects])
    moved = case.runtime.state()[f"global/slow_{name}"] - before[f"global/slow_{name}"]
    np.testing.assert_allclose(moved, 0.01, atol=1e-6)


def test_bfloat16_gradients_point_the_same_way():
    exact, rounded = (case.gradients(case.objective.loss) for case in (Case({}), Case({}, "bfloat16")))
    for name, gradient in exact.items():
        assert np.linalg.norm(rounded[name] - gradient) < 0.2 * np.linalg.norm(gradient), name

import numpy as np
import pytest
import scipy.stats

from tests.model.unreal import reference
from tests.model.unreal.cases import COUNT, STEPS, Case

TINY = {"frame_size": 16}
VARIANTS = {
    "default": {},
    "literal": {"preset": "paper", "surprise_sign": -1.0, "frame_size": 42},
    "fast": {"preset": "fast", "prediction_share": 0.5, "frame_size": 33},
    "change": {"prediction_target": "change", **TINY},
    "thumbnail": {"prediction_target": "thumbnail", "frame_size": 27, "layer_norm": True},
    "features": {"prediction_target": "features", **TINY},
    "masked": TINY,
}


@pytest.fixture(scope="module", params=VARIANTS)
def case(request):
    return Case(VARIANTS[request.param], masked=request.param == "masked").through_reference()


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
    assert case.metrics["entropy"] == close((entropy, STEPS * COUNT))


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
            future = (
                reference.v_trace(t + 1, *s.arguments, ratios) if t in s.with_next_frame else s.data.final_values[t]
            )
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
    losses = map(
        case.reference.reward_prediction_loss,
        case.windows.observations["frame"][:3],
        case.windows.paid[:3],
        strict=True,
    )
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
    case = Case(TINY)
    policy, value = (case.gradients(case.objective.metrics[name]) for name in ("policy_loss", "value_loss"))
    assert "global/value/bias" not in policy
    case.through_reference()
    errors = [s.values[t] - reference.n_step_return(t, *s.arguments) for s in case.rollouts for t in s.steps]
    assert value["global/value/bias"] == close(sum(errors))


@pytest.mark.parametrize("target", ["pixels", "change", "features"])
def test_the_prediction_gradient_is_the_slope_of_its_loss(target):
    """End to end through the decoder, the LSTM and the encoder, against a finite difference of the reference."""
    case = Case({"prediction_target": target, **TINY})
    gradients, state = case.gradients(case.objective.metrics["pixel_prediction_loss"]), case.runtime.state()
    direction = {name: gradient / np.linalg.norm(gradient) ** 2 for name, gradient in gradients.items()}

    def loss(distance):
        moved = {name: array.astype(float) + distance * direction.get(name, 0) for name, array in state.items()}
        model = reference.Reference(moved, case.config)
        errors = [reference.Sequence(model, case.replay, b).prediction_errors() for b in range(COUNT)]
        return sum(error for by_step in errors for error, _ in by_step.values()) / 2

    # Each array's direction is scaled to add 1 to the slope.
    assert (loss(1e-6) - loss(-1e-6)) / 2e-6 == pytest.approx(len(gradients), rel=2e-3)


def test_the_slow_encoder_follows_without_a_gradient():
    case = Case({"prediction_target": "features", **TINY})
    assert not any("slow" in name for name in case.gradients(case.objective.loss))
    name = "encoder/dense/kernel"
    before = case.runtime.state()
    np.testing.assert_array_equal(before[f"global/slow_{name}"], before[f"global/{name}"])
    case.runtime.restore(before | {f"global/{name}": before[f"global/{name}"] + 1})
    with case.runtime.building():
        case.runtime.session.run([effect() for effect in case.objective.side_effects])
    moved = case.runtime.state()[f"global/slow_{name}"] - before[f"global/slow_{name}"]
    np.testing.assert_allclose(moved, 0.01, atol=1e-6)


def test_bfloat16_gradients_point_the_same_way():
    exact, rounded = (case.gradients(case.objective.loss) for case in (Case({}), Case({}, "bfloat16")))
    for name, gradient in exact.items():
        assert np.linalg.norm(rounded[name] - gradient) < 0.2 * np.linalg.norm(gradient), name


def test_the_clipped_loss_with_normalised_advantages():
    case = Case({"clip_ratio": 0.2, "normalise_advantages": True, "gae_lambda": 0.9, **TINY}).through_reference()
    steps = [(s, t) for s in case.rollouts for t in s.steps]
    raw = np.array([reference.lambda_return(t, *s.arguments, 0.9) - s.values[t] for s, t in steps])
    advantages = (raw - raw.mean()) / raw.std()
    ratios = np.array([np.exp(s.log_probability(t) - s.data.log_probabilities[t]) for s, t in steps])
    held = np.where(advantages > 0, ratios > 1.2, ratios < 0.8)
    assert 0 < held.sum() < (abs(ratios - 1) > 0.2).sum()
    assert case.metrics["policy_loss"] == close(-np.where(held, ratios.clip(0.8, 1.2), ratios) @ advantages)
    assert case.metrics["value_loss"] == close(raw @ raw / 2)
    slopes = [np.eye(4)[s.data.actions[t]] - np.exp(s.log_policy[t]) for s, t in steps]
    gradient = case.gradients(case.objective.metrics["policy_loss"])["global/policy/bias"]
    assert gradient == close(-(~held * ratios * advantages) @ slopes)


def test_the_tasks_on_labels():
    on = {f"use_{name}_prediction": True for name in ("depth", "position", "goal")}
    case = Case(on | TINY).through_reference()
    steps = [(s.cores[t], {name: x[t] for name, x in s.data.labels.items()}) for s in case.rollouts for t in s.steps]

    def surprisal(task, name, core, labels):
        return -reference.log_softmax(case.reference.dense(f"{task}_prediction/{name}", core))[labels[name]]

    position = sum(surprisal("position", name, *step) for step in steps for name in ("position", "heading"))
    goal = sum(surprisal("goal", "goal", *step) for step in steps if step[1]["goal_found"])
    assert (case.metrics["position_prediction_loss"], case.metrics["goal_prediction_loss"]) == close((position, goal))

    with case.runtime.building():
        case.runtime.session.run([effect() for effect in case.objective.side_effects])
    depths = np.array([labels["depth"] for _, labels in steps])
    guesses = np.array([case.reference.dense("depth_prediction/depth", core) for core, _ in steps])
    errors = guesses - 3 * np.arcsinh((depths - depths.mean(0)) / depths.std(0) / 3)
    assert case.runtime.session.run(case.objective.metrics["depth_prediction_loss"]) == close((errors**2).sum() / 2)


@pytest.mark.parametrize(
    ("preset", "losses", "gradient_norm"),
    [
        (
            "none",
            [32.03915, 30.77958, -20.3181, 816.968, 9810.162, -0.6320384, 3.403786, 16.02306, 1.06674e8, 16.75557],
            178.9656,
        ),
        (
            "fast",
            [29.40107, 26.18082, -19.13033, 945.403, 3557.881, 0.3822079, 6.655037, 16.02968, 3.578174, 19.22173],
            451.9655,
        ),
    ],
)
def test_the_losses_are_those_of_the_first_release(preset, losses, gradient_norm):
    """The numbers are what commit 82948e0 makes of this batch, which has no time-out."""
    case = Case({"preset": preset}, time_outs=False)
    assert [value for name, value in case.metrics.items() if name.endswith("_loss")] == close(losses)
    gradients = case.gradients(case.objective.loss).values()
    assert np.linalg.norm([np.linalg.norm(gradient) for gradient in gradients]) == close(gradient_norm)


@pytest.mark.parametrize("masked", [False, True])
def test_action_diversity_is_the_divergence_of_the_mean_policy_from_uniform(masked):
    case = Case({"use_action_diversity": True, **TINY}, masked=masked).through_reference()
    shares = np.mean([np.exp(s.log_policy[t]) for s in case.rollouts for t in s.steps], 0)
    assert case.metrics["action_diversity_loss"] == close(STEPS * COUNT * scipy.stats.entropy([1] * 4, shares))
    assert case.metrics["rarest_action_share"] == close(shares.min())


def test_the_favoured_action_starts_seven_times_as_likely_as_another():
    start = Case({"favoured_action": "c", **TINY}).runtime.store.initial_value("global/policy/bias")
    assert np.exp(start).round().tolist() == [1, 1, 7, 1]

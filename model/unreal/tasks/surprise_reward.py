"""Surprise that acts: the predictor's error on the rollout is a reward, scaled to a running mean of 1."""

from model.unreal.prediction import Prediction, relative_errors
from model.unreal.task import Bonus, Context


def reward(context: Context) -> Bonus:
    errors = Prediction(context.network, context.rollout).errors
    rewards, remember = relative_errors(context.network, "surprise_reward", errors, context.rollout.data)
    return Bonus(rewards, side_effects=[remember])

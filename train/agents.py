"""The one place that asks which agent a run has. TensorFlow loads only when one is made."""

from config.configuration import Config
from environment.spec import EnvironmentSpec
from train.agent import Agent, Inference, Player
from train.quiet_import import import_tensorflow


def make_agent(config: Config) -> Agent:
    import_tensorflow()
    if config.run.agent == "unreal":
        from train.unreal.agent import UnrealAgent

        return UnrealAgent(config)
    from train.optionzero.agent import OptionZeroAgent

    return OptionZeroAgent(config)


def make_player(config: Config, spec: EnvironmentSpec, count: int, seed: int, device: str, policy: str) -> Player:
    """`policy` is "agent", or "surprise" to follow the surprise Q-values."""
    import_tensorflow()
    if config.run.agent == "unreal":
        from train.unreal.player import UnrealPlayer

        return UnrealPlayer(config, spec, count, seed, device, policy)
    from train.optionzero.player import OptionZeroPlayer

    return OptionZeroPlayer(config, spec, count, seed, device, policy)


def make_inference(config: Config, spec: EnvironmentSpec, seed: int, device: str) -> Inference:
    import_tensorflow()
    if config.run.agent == "unreal":
        from train.unreal.inference import UnrealInference

        return UnrealInference(config, spec, seed, device)
    from train.optionzero.inference import OptionZeroInference

    return OptionZeroInference(config, spec, seed, device)

"""Makes the Gymnasium environment that the flags describe, and chooses the class that runs it."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from environment.simulators.arguments import parse_kwargs, parse_wrappers
from environment.simulators.gym import OLD_INTERFACE, Gym
from environment.simulators.lookup import adopt_registrations, find_environment, find_wrapper
from environment.simulators.protocol import Blueprint
from environment.simulators.rgb_or_vector import RGB_OR_VECTOR
from errors import UserError
from options import EnvironmentOptions


def make_gym_simulator(blueprint: Blueprint) -> Gym:
    options = blueprint.options
    source = options.env_function or find_environment(options.env_name, blueprint.registrations)
    try:
        env = _make(source, options)
    except gymnasium.error.UnregisteredEnv:  # the function makes an ID that its script had registered or imported
        adopt_registrations(blueprint.registrations)
        env = _make(source, options)
    try:
        return _simulator_class(env, source, options)(env, blueprint)
    except BaseException:
        env.close()
        raise


def _make(source: EnvSpec | Callable[..., Any], options: EnvironmentOptions) -> gymnasium.Env:
    kwargs, wrappers = parse_kwargs(options.env_kwargs), parse_wrappers(options.env_wrappers)
    if "ale_py" in sys.modules:
        from environment.simulators.atari import silence_banner

        silence_banner()
    try:
        if isinstance(source, EnvSpec):
            env = _make_registered(source, kwargs, options)
        else:
            _check_call(source, "--env_kwargs", **kwargs)
            env = _checked(source(**kwargs), "the function")
        if options.episode_length:
            _lift_time_limits(env)
        for path, args, keywords in wrappers:
            wrapper = find_wrapper(path)
            _check_call(wrapper, "--env_wrappers", env, *args, **keywords)
            env = _checked(wrapper(env, *args, **keywords), path)
    except gymnasium.error.DependencyNotInstalled as error:
        raise UserError(str(error)) from None
    return env


def _make_registered(registered: EnvSpec, kwargs: dict[str, Any], options: EnvironmentOptions) -> gymnasium.Env:
    entry_point = registered.entry_point
    creator = load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point
    if not callable(creator):
        raise UserError("it is registered only as a vector environment")
    if inspect.isclass(creator) and not issubclass(creator, gymnasium.Env):
        raise UserError(OLD_INTERFACE)
    own_kwargs = {name: value for name, value in kwargs.items() if name != "max_episode_steps"}
    _check_call(creator, "--env_kwargs", **registered.kwargs | own_kwargs)
    defaults: dict[str, Any] = {"render_mode": "rgb_array"} if _draws_arrays(creator) else {}
    family = _family(registered)
    if family == "vizdoom":
        from environment.simulators.doom import default_arguments

        defaults |= default_arguments(options.frame_size) | registered.kwargs
    if family == "ale_py" and options.episode_length:
        defaults["max_num_frames_per_episode"] = None
    # Gymnasium's checker only warns, and ours says more.
    make = functools.partial(gymnasium.make, registered, **{"disable_env_checker": True} | defaults | kwargs)
    if family != "ale_py" or not _is_preprocessed_here(registered, options):
        return make()
    from environment.simulators.atari import make_preprocessed

    shown = "rgb" if options.observation == RGB_OR_VECTOR else (registered.kwargs | kwargs).get("obs_type", "rgb")
    if options.grey_atari and shown == "rgb" and "obs_type" not in kwargs:
        shown = "grayscale"
    return make_preprocessed(make, options.frame_size, shown, kwargs.get("frameskip"))


def _family(source: EnvSpec | Callable[..., Any]) -> str:
    """The package whose class a registration names."""
    entry_point = source.entry_point if isinstance(source, EnvSpec) else ""
    return (entry_point if isinstance(entry_point, str) else getattr(entry_point, "__module__", "")).partition(".")[0]


def _is_preprocessed_here(game: EnvSpec, options: EnvironmentOptions) -> bool:
    """Whoever wraps an Atari game has preprocessed it as they want."""
    shows_raw_memory = options.observation == RGB_OR_VECTOR and game.kwargs.get("obs_type") == "ram"
    return not (game.additional_wrappers or options.env_wrappers or shows_raw_memory)


def _simulator_class(
    env: gymnasium.Env, source: EnvSpec | Callable[..., Any], options: EnvironmentOptions
) -> type[Gym]:
    is_ours = isinstance(source, EnvSpec) and _is_preprocessed_here(source, options) and _family(source) == "ale_py"
    if options.observation == RGB_OR_VECTOR and not is_ours and _family(source) != "vizdoom":
        return Gym  # runs with this reading learnt from such games' raw rewards
    packages = {ancestor.__module__.partition(".")[0] for ancestor in type(env.unwrapped).__mro__}
    if "ale_py" in packages:
        from environment.simulators.atari import Atari

        return Atari
    if "vizdoom" in packages:
        from environment.simulators.doom import Doom

        return Doom
    return Gym


def _draws_arrays(creator: Callable[..., Any]) -> bool:
    metadata = getattr(creator, "metadata", None)
    if not isinstance(metadata, dict) or "rgb_array" not in metadata.get("render_modes", ()):
        return False
    parameters = inspect.signature(creator).parameters.values()
    return any(one.name == "render_mode" or one.kind is one.VAR_KEYWORD for one in parameters)


def _check_call(function: Callable[..., Any], flag: str, /, *args: Any, **kwargs: Any) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        name, takes = getattr(function, "__name__", "the function"), ", ".join(signature.parameters)
        raise UserError(f"{flag}: {name}({takes}) cannot be called: {error}") from None


def _checked(env: Any, maker: str) -> gymnasium.Env:
    if isinstance(env, gymnasium.Env):
        return env
    if any(ancestor.__module__.startswith("gym.") for ancestor in type(env).__mro__):
        raise UserError(OLD_INTERFACE)
    raise UserError(f"{maker} returned {type(env).__name__}, not one gymnasium.Env")


def _lift_time_limits(env: gymnasium.Env) -> None:
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            env._max_episode_steps = sys.maxsize  # it has no public way
        env = env.env

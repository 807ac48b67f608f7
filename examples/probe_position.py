"""Does an agent that was never told where it is come to know it? Trains one, probes its core, and plots the answer.

    python -m examples.probe_position

A linear classifier learns to read the maze's cell from the core's output, and is scored on episodes that it has not
seen. Beside it stand the same probe on an untrained network that watches the same episodes, and on shuffled labels.
"""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter1d

import surprise_pursuit as sp
from environment.maze.overview import wall_segments

RUN: dict[str, Any] = {"preset": "small", "env_name": "maze_random_goal_01", "use_surprise_pursuit": True}


def main(episodes: int = 48, plot: Path = Path("probe_position.png")) -> dict[str, float]:
    run = sp.train(**RUN)
    untrained = sp.train(**RUN, max_time_step=1, learning_rate=1e-12)
    features, blank_features, cells, walls = play(run, sp.load(untrained), episodes)

    shuffled = np.random.default_rng(0).permutation(cells.ravel()).reshape(cells.shape)
    probes = {
        "trained": (features, cells),
        "untrained": (blank_features, cells),
        "shuffled\nlabels": (features, shuffled),
    }
    # Neighbouring steps are nearly alike, so whole episodes are held out.
    fitted, held_out = slice(episodes // 3, None), slice(episodes // 3)
    hits = {name: probe(x[fitted], y[fitted], x[held_out]) == cells[held_out] for name, (x, y) in probes.items()}

    draw(run, hits, cells[held_out], walls).savefig(plot, dpi=110)
    accuracies = {name.replace("\n", " "): float(right.mean()) for name, right in hits.items()}
    print(", ".join(f"{name}: {accuracy:.1%}" for name, accuracy in accuracies.items()), f"- see {plot}")
    return accuracies


def play(run: sp.Run, onlooker: sp.Policy, count: int) -> tuple[np.ndarray, ...]:
    """One episode in each of B mazes: the [B, T, F] features of the agent and the onlooker, [B, T] cells, and walls."""
    policy, steps = sp.load(run), []
    state, onlooker_state, rewards = policy.initial_state(count), onlooker.initial_state(count), None
    with closing(sp.make_environments(run, count, seed=1, labels=["position"])) as mazes:
        frames, ended = mazes.reset(), False
        while not ended:  # a maze's episodes all have the same length
            out, watched = policy.step(frames, state, rewards), onlooker.step(frames, onlooker_state, rewards)
            steps.append((out.features, watched.features, mazes.labels()["position"]))
            step = mazes.step(out.actions)
            frames, rewards, ended = step.observations, step.rewards, bool(step.ended.any())
            state, onlooker_state = out.state, watched.state | {"last_action": out.actions}
        walls = mazes.overview(0).walls  # type: ignore[attr-defined]
    return *(np.stack(column, axis=1) for column in zip(*steps, strict=True)), walls


def probe(features: np.ndarray, cells: np.ndarray, new_features: np.ndarray) -> np.ndarray:
    """The cells of `new_features`, by linear discriminant analysis: one Gaussian for each cell, all of one shape."""
    x = features.reshape(cells.size, -1).astype(np.float64)
    classes, y, counts = np.unique(cells.ravel(), return_inverse=True, return_counts=True)
    means = np.stack([x[y == index].mean(axis=0) for index in range(len(classes))])
    weights = np.linalg.pinv(np.cov((x - means[y]).T), hermitian=True) @ means.T
    scores = new_features @ weights - (means * weights.T).sum(axis=1) / 2 + np.log(counts)
    return classes[scores.argmax(axis=-1)]


def draw(run: sp.Run, hits: dict[str, np.ndarray], cells: np.ndarray, walls: np.ndarray) -> Figure:
    figure = Figure((12, 3.2), layout="constrained")
    curve, bars, plan = figure.subplots(1, 3, width_ratios=(1, 1, 1.7))

    log = run.episodes
    curve.plot(log["step"] / 1e6, uniform_filter1d(log["score"], 100))
    curve.set(title="Training", xlabel="million steps", ylabel="mean score of 100 episodes")

    by_episode = [right.mean(axis=1) for right in hits.values()]
    errors = [shares.std(ddof=1) / np.sqrt(len(shares)) for shares in by_episode]
    drawn = bars.bar(list(hits), [shares.mean() for shares in by_episode], yerr=errors, color=["C0", "0.6", "0.8"])
    bars.bar_label(drawn, fmt="{:.0%}")
    bars.set(title=f"{len(cells)} held-out episodes", ylabel="share of steps with the right cell", ylim=(0, 1))

    rows, columns = np.array(walls.shape) // 2
    right, visits = (np.bincount(cells.ravel(), x, rows * columns) for x in (hits["trained"].ravel(), None))
    shares = np.ma.masked_array(right, visits == 0) / visits
    image = plan.imshow(shares.reshape(rows, columns), vmin=0, vmax=1, extent=(0, columns, rows, 0))
    plan.add_collection(LineCollection(list(wall_segments(walls)), colors="white", linewidths=3))
    plan.set(title="The trained core, by cell (grey: never visited)", xticks=[], yticks=[], facecolor="0.7")
    figure.colorbar(image, shrink=0.8)
    return figure


if __name__ == "__main__":
    main()

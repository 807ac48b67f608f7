"""What a reader must know before trusting a report's tables, as plain sentences."""

from collections.abc import Iterator

from experiment.study.arms import LEVEL_FLAGS, RULE_FLAGS
from experiment.study.provenance import differing_conditions
from experiment.study.results import Arm, Group
from experiment.study.tables import as_number


def notices(group: Group, evaluation_episodes: int) -> Iterator[str]:
    arms = [arm for arm in group.arms if arm.runs]
    if differing := differing_conditions([run.launches for run in group.runs]):
        yield f"The runs differ in {' and '.join(differing)}."
    if len({run.steps for run in group.runs}) > 1:
        yield "The arms trained for different numbers of steps, and each is measured over its own."
    if rules := [
        name for name in RULE_FLAGS if name not in LEVEL_FLAGS and len({run.flags[name] for run in group.runs}) > 1
    ]:
        yield f"The arms differ in {' and '.join(rules)}, so their scores may not be on one scale."
    yield from _without_rewards(arms)
    for arm in arms:
        yield from _mishaps(arm, evaluation_episodes)


def _without_rewards(arms: list[Arm]) -> Iterator[str]:
    scores = {arm.name: {score for run in arm.runs for score in run.score_range} for arm in arms}
    everywhere = set().union(*scores.values())
    if everywhere == {0}:
        yield "No run ever met a reward: every episode scored 0, so the scores cannot tell the arms apart."
    elif len(everywhere) == 1:
        yield f"Every episode of every run scored {as_number(*everywhere)}, so the scores cannot tell the arms apart."
    else:
        yield from (f"{name}: no run ever met a reward." for name, own in scores.items() if own == {0})


def _mishaps(arm: Arm, evaluation_episodes: int) -> Iterator[str]:
    def evaluated(count: str) -> int:
        return int(sum(run.evaluation(evaluation_episodes).get(count, 0) for run in arm.runs))

    if seeds := [str(run.flags["seed"]) for run in arm.runs if not run.episodes]:
        yield f"{arm.name}: no episode ended in seed {', '.join(seeds)}."
    lost = {"training": sum(run.lost_episodes for run in arm.runs), "evaluation": evaluated("lost_episodes")}
    scored = {"training": sum(run.episodes for run in arm.runs), "evaluation": evaluated("episodes")}
    if counts := [f"{count:,} of {count + scored[where]:,} in {where}" for where, count in lost.items() if count]:
        yield (
            f"{arm.name}: the simulator failed and lost episodes, {' and '.join(counts)}. "
            "They have no score, so if it fails in bad episodes, the arm looks too good."
        )
    if cut := evaluated("cut_episodes"):
        yield f"{arm.name}: {cut:,} of {scored['evaluation']:,} evaluated episodes did not end, and were cut."

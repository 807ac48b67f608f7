"""Plays or makes up steps, and draws their panels."""

import itertools

import pygame

from environment.factory import make_environments
from environment.spec import EnvironmentSpec, Kind, Part
from viewer.canvas import Canvas
from viewer.dashboard import SIZE, Dashboard
from viewer.playback import Playback
from viewer.step_record import StepRecord


def watch(options, player, steps=5, actions=None, **settings):
    environments = make_environments(options, 1, 0, evaluation=True)
    playback, dashboard = Playback(environments, player), Dashboard("", "", environments.spec, **settings)
    for action in actions or [None] * steps:
        dashboard.add(playback.advance(action))
    return dashboard


def drawn(dashboard):
    """Each panel's pixels by its title, once it is checked that the panels fill the page and do not overlap."""
    canvas = Canvas(SIZE, 1)
    dashboard.draw(canvas, canvas.box)
    rects = {panel.title.split("  ")[0]: pygame.Rect(*box) for panel, box in dashboard.panels(canvas.box)}
    assert not any(first.colliderect(second) for first, second in itertools.combinations(rects.values(), 2))
    assert all(canvas.surface.get_rect().contains(rect) for rect in rects.values())
    assert sum(rect.width * rect.height for rect in rects.values()) > 0.8 * SIZE[0] * SIZE[1]
    return {title: canvas.pixels[r.top : r.bottom, r.left : r.right, :3] for title, r in rects.items()}


def spec_of(actions, **parts):
    names = tuple(f"action {index}" for index in range(actions))
    return EnvironmentSpec(parts, names, 15, action_mask="action_mask" * ("action_mask" in parts))


def of_one_step(diagnostics, scene, actions, **settings):
    """`actions` is their number, or a whole spec."""
    seen = scene.observation
    if isinstance(spec := actions, int):
        spec = spec_of(actions, x=Part(Kind.PICTURE if seen.ndim == 3 else Kind.VECTOR, seen.shape, seen.dtype.name))
    dashboard = Dashboard("", "", spec, **settings)
    dashboard.add(StepRecord(scene, diagnostics, 1, 0.0, scene, 1, 1, 0.0))
    return dashboard


def count(pixels, colour):
    return (pixels == colour).all(axis=-1).sum()

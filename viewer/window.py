"""The window: its keys, its pace and its footer."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pygame

from errors import UserError
from viewer.canvas import CENTRE, RIGHT, Box, Canvas
from viewer.dashboard import MARGIN, SIZE
from viewer.destinations import unused, video_destination
from viewer.driving import DRIVING_KEYS, action_for
from viewer.recording import save_png
from viewer.show import Show
from viewer.theme import AMBER, BACKGROUND, MUTED, TEXT, WELL

FOOTER_HEIGHT = 24
FULL_SIZE = (SIZE[0], SIZE[1] + FOOTER_HEIGHT)
SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
REFRESH_SECONDS = 1 / 60
NOTICE_SECONDS = 4
SCREENSHOT_SCALE = 2


def has_screen() -> bool:
    if sys.platform == "linux" and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False  # without asking SDL, whose search for one prints errors
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("offscreen", "dummy", "evdev")


class Control(NamedTuple):
    keys: tuple[int, ...]
    cap: str  # what the footer prints on the key
    label: str
    run: Callable[[], None]
    offered: bool = True
    is_on: Callable[[], object] = lambda: False


class Window:
    """Screenshots and videos go into `folder`."""

    def __init__(self, show: Show, folder: Path) -> None:
        self._show, self._folder = show, folder
        self.paused = self.driving = self.closed = False
        self.speed: float = 1
        self.notice, self._notice_end = "", 0.0
        self._held: list[int] = []
        self._due = time.monotonic()  # of the next step
        self._stale = True
        self._controls = self._make_controls()
        pygame.display.init()
        desktop = pygame.display.get_desktop_sizes()[0]
        shrink = min(1.25, 0.94 * desktop[0] / FULL_SIZE[0], 0.86 * desktop[1] / FULL_SIZE[1])
        size = (round(FULL_SIZE[0] * shrink), round(FULL_SIZE[1] * shrink))
        self.window = pygame.Window(show.dashboard.title, size, resizable=True, allow_high_dpi=True)
        self.window.minimum_size = (min(size[0], 480), min(size[1], 280))
        self._canvas = Canvas((1, 1), 1)
        show.advance()

    def run(self, episodes: int = 0) -> None:
        """Until it is closed, or has played `episodes` if that is not 0."""
        try:
            while not self.closed and not 0 < episodes <= self._show.playback.finished_episodes:
                started = time.monotonic()
                self.refresh()
                time.sleep(max(started + REFRESH_SECONDS - time.monotonic(), 0))
        finally:
            self.window.destroy()
            self._show.stop_recording()

    def refresh(self) -> None:
        """Answers the events that wait, plays the steps that are due, and draws if anything changed."""
        for event in pygame.event.get():
            self._handle(event)
        self._play_due_steps()
        if self.notice and time.monotonic() > self._notice_end:
            self.notice, self._stale = "", True
        if self._stale:
            self._draw()

    def _make_controls(self) -> list[Control]:
        show, contestant = self._show, self._show.contestant
        has_surprise = bool(contestant.setting("use_surprise_pursuit"))
        return [
            Control((pygame.K_SPACE,), "space", "pause", self._toggle_pause, is_on=lambda: self.paused),
            Control((pygame.K_PERIOD, pygame.K_RETURN), ".", "step", self._single_step),
            Control((pygame.K_MINUS, pygame.K_KP_MINUS), "-", "slower", lambda: self._change_speed(-1)),
            Control((pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS), "+", "faster", lambda: self._change_speed(1)),
            Control((pygame.K_n,), "N", "next episode", self._next_episode),
            Control((pygame.K_l,), "L", "load newest", self._load, bool(contestant.folder and contestant.config)),
            Control(
                (pygame.K_p,),
                "P",
                "surprise policy",
                show.switch_policy,
                has_surprise,
                lambda: show.contestant.choice.policy == "surprise",
            ),
            Control(
                (pygame.K_i,), "I", "what if", self._toggle_what_if, contestant.predicts, lambda: show.dashboard.what_if
            ),
            Control((pygame.K_m,), "M", "drive", self._toggle_driving, is_on=lambda: self.driving),
            Control((pygame.K_c,), "C", "screenshot", self._screenshot),
            Control((pygame.K_v,), "V", "video", self._toggle_video, is_on=lambda: show.recorders),
            Control((pygame.K_q, pygame.K_ESCAPE), "Q", "quit", self._close),
        ]

    def _handle(self, event: pygame.Event) -> None:
        self._stale |= event.type != pygame.MOUSEMOTION
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self._close()
        elif event.type == pygame.KEYUP and event.key in self._held:
            self._held.remove(event.key)
        elif event.type == pygame.KEYDOWN and self.driving and event.key in DRIVING_KEYS:
            self._held.append(event.key)
            if self._driven_action() is not None:
                self._step()  # at once, so that the briefest tap counts
                self._due = time.monotonic() + self._period
        elif event.type == pygame.KEYDOWN:
            for control in self._controls:
                if event.key in control.keys:
                    try:
                        control.run()
                    except (UserError, OSError) as error:  # no reason to end the show
                        self._tell(str(error))

    @property
    def _period(self) -> float:
        return 1 / (self._show.spec.steps_per_second * self.speed)

    def _driven_action(self) -> int | None:
        action = action_for(self._held, self._show.spec.action_names) if self.driving else None
        return action if action is not None and self._show.playback.allows(action) else None

    def _play_due_steps(self) -> None:
        now = time.monotonic()
        if self.closed or self.paused or (self.driving and self._driven_action() is None):
            self._due = now
            return
        episode = self._show.playback.finished_episodes
        while self._due <= now:
            self._step()
            self._due += self._period
            if time.monotonic() > now + 2 * REFRESH_SECONDS or self._show.playback.finished_episodes > episode:
                self._due = max(self._due, now)  # a slow machine plays more slowly, and still answers keys
                break

    def _step(self) -> None:
        self._show.advance(self._driven_action())
        self._stale = True

    def _toggle_pause(self) -> None:
        self.paused = not self.paused

    def _single_step(self) -> None:
        self.paused = True
        self._step()

    def _change_speed(self, change: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + change, 0), len(SPEEDS) - 1)]
        self._due = min(self._due, time.monotonic() + self._period)

    def _next_episode(self) -> None:
        self._show.playback.skip_episode()
        self._step()

    def _load(self) -> None:
        before = self._show.contestant.description
        self._show.load_newest()
        self._tell(
            "No newer checkpoint yet" if self._show.contestant.description == before else "Loaded the newest checkpoint"
        )

    def _toggle_what_if(self) -> None:
        if not self._show.contestant.predicts:
            raise UserError("the what-if view needs a run that was trained with --use_pixel_prediction")
        self._show.dashboard.what_if = not self._show.dashboard.what_if

    def _toggle_driving(self) -> None:
        self.driving, self._held = not self.driving, []
        if self.driving:
            self._tell("You drive: arrows or W A S D move, F fires, and 1 to 0 are the actions in order")

    def _screenshot(self) -> None:
        canvas = Canvas((SIZE[0] * SCREENSHOT_SCALE, SIZE[1] * SCREENSHOT_SCALE), SCREENSHOT_SCALE)
        self._show.dashboard.draw(canvas, canvas.box)
        path = unused(self._folder, "screenshot", ".png")
        save_png(path, canvas.pixels)
        self._tell(f"Saved {path}")

    def _toggle_video(self) -> None:
        if self._show.recorders:
            video = self._show.recorders[0]
            self._show.stop_recording()
            self._tell(f"Saved {video.path}" if video.frames else "No step was played, so there is no video")
        else:
            self._show.start_video(video_destination("", self._folder))

    def _close(self) -> None:
        self.closed = True

    def _tell(self, notice: str) -> None:
        print(notice, flush=True)
        self.notice, self._notice_end = notice, time.monotonic() + NOTICE_SECONDS

    def _draw(self) -> None:
        screen = self.window.get_surface()
        size = screen.get_size()
        if size != self._canvas.surface.get_size():
            self._canvas = Canvas(size, min(size[0] / FULL_SIZE[0], size[1] / FULL_SIZE[1]))
        box = self._canvas.box
        box = box.fit(min(max(box.width / box.height, 1.5), 2.2))  # the layout stretches this far
        self._show.dashboard.draw(self._canvas, box.inset(bottom=FOOTER_HEIGHT))
        self._draw_footer(box.inset(left=MARGIN + 2, top=box.height - FOOTER_HEIGHT - 6, right=MARGIN + 2, bottom=8))
        screen.blit(self._canvas.surface)
        self.window.flip()
        self._stale = False

    def _draw_footer(self, box: Box) -> None:
        canvas, x, y = self._canvas, box.x, box.centre[1]
        canvas.text(f"{self.speed:g}\N{MULTIPLICATION SIGN}", box.right, y, 12, TEXT, RIGHT, bold=True)
        if self.notice:
            canvas.text(self.notice, x, y, 12, AMBER, room=box.width - 60)
            return
        for control in self._controls:
            if control.offered:
                cap = Box(x, y - 9, max(canvas.text_width(control.cap, 10, bold=True) + 10, 18), 18)
                is_on = control.is_on()
                canvas.fill(cap, AMBER if is_on else WELL, radius=4)
                canvas.text(control.cap, *cap.centre, 10, BACKGROUND if is_on else TEXT, CENTRE, bold=True)
                x = cap.right + 22 + canvas.text(control.label, cap.right + 6, y, 11, TEXT if is_on else MUTED)

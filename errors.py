"""Failures that the user can mend, and the way the commands report them."""

import functools
import sys
import warnings
from collections.abc import Callable


class UserError(Exception):
    """The message names the cause and, where there is one, the cure. Shown without a traceback."""


def command(run: Callable[[list[str]], None]) -> Callable[[], None]:
    """Turns a function of the command-line words into an entry point."""

    @functools.wraps(run)
    def entry_point() -> None:
        warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
        try:
            run(sys.argv[1:])
        except (UserError, OSError) as error:
            sys.exit(f"error: {error}")
        except KeyboardInterrupt:
            sys.exit(130)

    return entry_point

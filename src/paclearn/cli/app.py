"""The `paclearn` command: finds the subcommand, and turns every expected failure into one line and a status."""

import json
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from cyclopts import App, CycloptsError, Parameter

from paclearn import __version__
from paclearn._base import progress
from paclearn._base.errors import GoalNotMet, InputError
from paclearn.cli.output import Terminal, tell

# Each is a function of that name in a module of that name, which returns the exit status. The modules import
# their heavy dependencies inside the function, so that --help is quick.
COMMANDS = (
    "demo",
    "fit",
    "predict",
    "verify",
    "export",
    "certify",
    "monitor",
    "plan",
    "stream",
    "aggregate",
    "vc",
    "lab",
)


def build_app() -> App:
    app = App(
        name="paclearn",
        help="Learning that comes with a proof.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for order, name in enumerate(COMMANDS):
        if find_spec(f"paclearn.cli.{name}"):
            app.command(getattr(import_module(f"paclearn.cli.{name}"), name), sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command. The status is 0 when done, 1 when a check failed and 2 for bad input."""
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    failure = 2
    silent, progress.listener = progress.listener, Terminal()
    try:
        status = build_app()(tokens, exit_on_error=False, print_error=False)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:
        # Python flushes standard output once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except CycloptsError as error:
        message = f"{' '.join(str(error).split())} See --help."
    except GoalNotMet as error:
        message, failure = f"goal not met: {error}", 1
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error)
    except MemoryError:
        message = "out of memory; try fewer columns or a machine with more"
    finally:
        progress.listener = silent
    tell(f"paclearn: {message}")
    if "--json" in tokens:
        print(json.dumps({"error": message}))
    return failure

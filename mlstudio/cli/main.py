"""The ``mlstudio`` command. Without the name of a command, it opens the window."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mlstudio.cli import evaluating, inspecting, modelling, searching
from mlstudio.cli.options import Algorithm, Reading, Seed, Settings, Target, reads_table, with_seed
from mlstudio.cli.output import remark, say
from mlstudio.core.errors import InputError
from mlstudio.core.files import expanded
from mlstudio.core.messages import msg, near_match

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


@reads_table
def window(
    reading: Reading,
    file: Annotated[
        Path | None, typer.Argument(help="A table to train on, a project or a model.")
    ] = None,
    target: Target = None,
    algorithm: Algorithm = None,
    settings: Settings = None,
    seed: Seed = None,
) -> None:
    """Open the window. This is what 'mlstudio' and 'mlstudio FILE' do."""
    from mlstudio.gui.application import launch
    from mlstudio.gui.state.sources import Import, model_in, project_in

    assignments = with_seed(settings, seed)
    if file is None and (target or algorithm or assignments or reading != Reading()):
        raise InputError(msg("These options need a FILE to apply to."))
    if file is not None and not os.path.exists(expanded(file)):  # noqa: PTH110 (can raise)
        raise InputError(msg("There is no file or command called '{name}'.", name=file))
    if sys.platform == "linux" and not any(map(os.environ.get, _SCREEN_VARIABLES)):
        raise InputError(
            msg("There is no screen for the window; see 'mlstudio --help' for commands.")
        )
    source = Import(file, reading.options, reading.roles(target)) if file else None
    if project_in(source) and (target or reading != Reading()):
        raise InputError(
            msg("A project has its own columns and roles, so it takes no such options.")
        )
    if model_in(source) and (target or algorithm or assignments or reading != Reading()):
        raise InputError(msg("A saved model is trained already, so it takes no such options."))
    raise typer.Exit(launch(source, algorithm, assignments))


COMMANDS = (
    window,
    inspecting.inspect,
    modelling.train,
    evaluating.evaluate,
    searching.tune,
    searching.compare,
    modelling.predict,
    modelling.export,
    inspecting.algorithms,
)

app = typer.Typer(
    help="Open a table, pick an algorithm, and watch it learn.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in COMMANDS:
    app.command()(_command)


def _with_command(arguments: list[str]) -> list[str]:
    """The window is meant, unless the first word is a command or a slip for one."""
    first, names = next(iter(arguments), ""), [command.__name__ for command in COMMANDS]
    if first in ("-h", "--help", *names):
        return arguments
    if first.isalpha() and not os.path.exists(first) and (near := near_match(first, names)):  # noqa: PTH110
        template = "There is no file or command called '{name}'; did you mean '{near}'?"
        raise InputError(msg(template, name=first, near=near))
    return [window.__name__, *arguments]


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status. A refusal is one line on standard error."""
    if arguments == ["--version"]:
        from importlib.metadata import version

        say(f"mlstudio {version('mlstudio')}")
        return 0
    try:
        return app(_with_command(arguments), prog_name="mlstudio", standalone_mode=False) or 0
    except InputError as error:
        remark([error], "Error")
    except MemoryError:
        remark([msg("There is not enough memory for this.")], "Error")
    except typer.TyperException as error:
        remark([error.format_message()], "Error")
        return 2
    return 1


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))

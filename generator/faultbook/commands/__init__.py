"""The `faultbook` command."""

import io
import os
import signal
import sys
from typing import Any

import click

from faultbook.base.errors import FaultbookError
from faultbook.base.text import safe_line
from faultbook.commands import (
    build,
    cache,
    capture,
    check,
    export,
    grade,
    init,
    new,
    seal,
    strength,
    trace,
    unpack,
)

_INTERRUPTED = 130


class _Commands(click.Group):
    """An expected error is one line. A bug keeps its traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly, as `faultbook check | head` should
        except (FaultbookError, OSError) as error:
            click.echo(f"Error: {safe_line(str(error))}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="faultbook")
def cli() -> None:
    """Run bug write-ups, and publish what they show."""


for command in (
    *(capture.capture, trace.trace, check.check, build.build, build.serve, seal.seal, grade.grade),
    *(strength.strength, export.export, cache.cache, init.init, new.new, unpack.unpack),
):
    cli.add_command(command)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # Python could not spell a file's name with accents
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe or a file gets UTF-8 whatever the locale; a terminal gets what it can show.
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")
    cli()

"""The `widetree` command."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from widetree._runtime.errors import WidetreeError
from widetree._runtime.progress import log
from widetree._runtime.version import __version__
from widetree.cli import cluster, diagnose, theory
from widetree.cli.resources import open_client

_INPUT_OPTIONS = ("file", "annotations")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    parser = _Parser(
        prog="widetree", description="Exact, fast hierarchical clustering of high-dimensional data."
    )
    parser.add_argument("--version", action="version", version=f"widetree {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (cluster, diagnose, theory):
        module.add_commands(commands)
    options = parser.parse_args(arguments)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show

    handler, level = logging.StreamHandler(sys.stderr), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        # Not loaded for --help.
        from widetree._runtime.memory import reserve_addresses
        from widetree.io.writers.staging import protecting

        reserve_addresses(0.75e9, "the command")
        inputs = [getattr(options, name, None) for name in _INPUT_OPTIONS]
        with protecting(*inputs), open_client(options) as options.client:
            options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        return 141
    except WidetreeError as error:
        return _fail(f"error: {error}")
    except MemoryError as error:
        return _fail(f"error: out of memory. {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"error: {place}{error.strerror or error}")
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    return 0


def _fail(message: str, status: int = 1) -> int:
    print("widetree:", " ".join(message.splitlines()).strip(), file=sys.stderr)
    return status

"""One call of a command: its settings, its console and reports, and the exit code of each outcome."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from agmo_bench.cli.console import Console, is_interactive
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.cli.options import Flags

if TYPE_CHECKING:
    from agmo_bench.context import Context, Surroundings
    from agmo_bench.masking import Secrets
    from agmo_bench.model import Comparison
    from agmo_bench.settings.options import Gate, Options
    from agmo_bench.settings.place import Place

OK = 0
FAILED = 1
REGRESSED = 3
INTERRUPTED = 130


class Call:
    def __init__(self, flags: Flags, as_json: bool) -> None:
        from agmo_bench.cli.reports import Reports
        from agmo_bench.settings.options import options_from

        self._flags = flags
        self._place: Place | None = None
        self._secrets: Secrets | None = None
        self.flags = options_from(flags.given)  # without the settings file
        self.runs_all = bool(flags.given.get("run_all"))
        self.console = Console(as_json)
        self.reports = Reports(self._reports_of_an_early_failure)

    @functools.cached_property
    def surroundings(self) -> Surroundings:
        from agmo_bench.context import Surroundings

        return Surroundings()

    def options(self, name: str | None, commands: Sequence[str] = ()) -> Options:
        """Give a benchmark's options. Flags win over the file.

        A command from the file runs in the file's folder. A typed one, or `ab`'s `commands`, takes
        only those of the file's parameters that it uses.
        """
        from agmo_bench.settings.options import flags_to_repeat, options_from

        file = self.surroundings.file
        given = self._flags.given
        chosen = {
            key: value for key, value in file.chosen_for(name).items() if key in self._flags.offered
        }
        if "command" in chosen and "command" not in given:
            chosen["cwd"] = file.path.parent
        if typed := " ".join(commands) or str(given.get("command", "")):
            declared = chosen.get("each", ())
            chosen["each"] = [one for one in declared if f"{{{one.partition('=')[0]}}}" in typed]
        for flag, overruled in (("runs", "confirm"), ("confirm", "budget")):
            if flag in given:
                chosen.pop(overruled, None)
        options = options_from(chosen | given | {"name": name})
        return options._replace(flags=flags_to_repeat(given))

    def _reports_of_an_early_failure(self) -> list[Options]:
        from agmo_bench.errors import BenchError
        from agmo_bench.settings.options import options_from

        given = self._flags.given
        offered = self._flags.offered
        if "junit" not in offered:
            return []
        with suppress(BenchError, OSError):
            # A command that measures, and so takes its options from the file too.
            if "setup" in offered:
                paths = self.surroundings.file.report_paths(self.flags.where.name, self.runs_all)
                return [
                    options_from(chosen | given | {"name": name}) for name, chosen in paths.items()
                ]
        return [self.flags]

    def context(self, name: str | None = None, any_project: bool = False) -> Context:
        """Make the context of the benchmark `name`, or else of the one that --name gives."""
        name = self.flags.where.name if name is None else name
        shared = self._flags.given.get(
            "shared", self.surroundings.file.chosen_for(name).get("shared")
        )
        where = self.flags.where._replace(name=name, shared=bool(shared))
        context = self.surroundings.context(where, self.console, any_project)
        self._place = context.place
        self._secrets = context.secrets
        return context

    def begin(self, options: Options) -> Context:
        """Make the context of a benchmark that is about to be judged.

        Its reports now say "unfinished".
        """
        self.console.quiet = options.output.quiet
        self.reports.expect(options)
        context = self.context(options.where.name)
        self.reports.begin(options, context.place)
        return context

    def conclude(
        self, comparison: Comparison, options: Options, context: Context, **more_fields: object
    ) -> int:
        self.reports.conclude(options, comparison)
        vault = str(context.place.vault) if options.where.vault else None
        self.console.report(comparison, context.place, vault, **more_fields)
        return exit_code(comparison, options.gate)

    def fail(self, message: str) -> None:
        if self._secrets:
            message = self._secrets.mask(message)
        self.reports.fail(message)
        self.console.error(message)
        if self.console.as_json:
            from agmo_bench.report.json_report import error_document

            self.console.print_json(error_document(message, self._place, self.console.warnings))


def with_command(options: Options) -> Options:
    """Asks for the command where neither the call nor the file gives one."""
    command = options.benchmark.command
    if not command and is_interactive():
        command = click.prompt("Benchmark command", err=True)
    if not command.strip():
        raise click.UsageError('Give the command to run, such as: agmo-bench run "./bench.sh"')
    return options._replace(benchmark=options.benchmark._replace(command=command))


def exit_code(comparison: Comparison, gate: Gate) -> int:
    if comparison.status == "error":
        return FAILED
    failed = comparison.status == "regression" or (gate.strict and comparison.status != "ok")
    return REGRESSED if failed and not gate.no_fail else OK


def with_call(command: Callable[..., int | None]) -> Callable[..., None]:
    """Hands a command its `Call`, and turns each failure into a message and an exit code."""

    @functools.wraps(command)
    def guarded(as_json: bool = False, **parameters: Any) -> None:
        from agmo_bench.errors import BenchError, WrongUsage, describe

        call = Call(Flags.of(click.get_current_context()), as_json)
        try:
            code = command(call, **parameters)
        except (WrongUsage, click.UsageError) as error:
            from agmo_bench.report.terminal import printable

            call.reports.fail(str(error))
            raise click.UsageError(printable(str(error))) from None
        except (BenchError, OSError, UnicodeEncodeError) as error:
            call.fail(describe(error))
            code = FAILED
        except (KeyboardInterrupt, click.Abort) as interrupt:
            call.fail(str(interrupt) or "Interrupted.")
            code = INTERRUPTED
        finally:
            unwritten = call.reports.finish()
        for problem in unwritten:
            call.console.error(problem)
        sys.exit(FAILED if unwritten else code or OK)

    return guarded


class ReportingCommand(GroupedCommand):
    """A command with --junit and --markdown.

    Even a mistyped option must not leave an earlier pass in those files.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            lenient = self.make_context(
                ctx.info_name, words, resilient_parsing=True, ignore_unknown_options=True
            )
            reports = Call(Flags.of(lenient), as_json=False).reports
            reports.fail(error.format_message())
            reports.finish()
            raise

"""One call of a command: its options, its console and reports, and its exit code."""

import functools
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import click

from agmo_bench.cli.console import Console, is_interactive
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.cli.options import ParsedFlags
from agmo_bench.cli.reports import Reports
from agmo_bench.context import Context, Surroundings
from agmo_bench.errors import BenchError, WrongUsage, describe_error
from agmo_bench.masking import Secrets
from agmo_bench.model import Comparison
from agmo_bench.report.terminal import printable
from agmo_bench.settings.options import Gate, Options, flags_to_repeat, options_from
from agmo_bench.settings.place import Place

# Exit codes. Click itself exits 2 for wrong usage.
OK = 0
FAILED = 1
REGRESSED = 3
INTERRUPTED = 130


class Call:
    """What a command's function is given: its options, its contexts, and places to report to."""

    def __init__(self, parsed: ParsedFlags, as_json: bool) -> None:
        self._parsed = parsed
        # Those of the latest context, for reporting a failure.
        self._place: Place | None = None
        self._secrets: Secrets | None = None
        self.flags = options_from(parsed.given)  # as typed, without the settings file
        self.runs_all = bool(parsed.given.get("run_all"))
        self.console = Console(as_json)
        self.reports = Reports(self._options_for_early_failure)

    @functools.cached_property
    def surroundings(self) -> Surroundings:
        """The repository and the settings file of the current folder."""
        return Surroundings()

    def options(self, name: str | None = None, commands: Sequence[str] = ()) -> Options:
        """Return the options of the benchmark `name`, or else of the one that --name gives.

        Flags override the settings file. `commands` are those typed for `ab`.
        """
        if name is None:
            name = self.flags.where.name
        file = self.surroundings.file
        given = self._parsed.given
        offered = self._parsed.offered
        from_file = {key: value for key, value in file.values_for(name).items() if key in offered}
        if "command" in from_file and "command" not in given:
            from_file["cwd"] = file.path.parent
        typed_command = " ".join(commands) or self.flags.benchmark.command
        if typed_command:
            from_file["each"] = _parameters_used_in(typed_command, from_file.get("each", ()))
        # A flag also overrides the setting that would contradict it.
        if "runs" in given:
            from_file.pop("confirm", None)
        if "confirm" in given:
            from_file.pop("budget", None)
        options = options_from(from_file | given | {"name": name})
        return options._replace(flags=flags_to_repeat(given))

    def _options_for_early_failure(self) -> list[Options]:
        """Find the report files of a call that failed before it knew its benchmarks."""
        if "junit" not in self._parsed.offered:
            return []
        # Only the commands that measure have --setup, and only they take options from the file.
        if "setup" in self._parsed.offered:
            with suppress(BenchError, OSError):
                file = self.surroundings.file
                by_name = file.report_paths(self.flags.where.name, self.runs_all)
                return [
                    options_from(paths | self._parsed.given | {"name": name})
                    for name, paths in by_name.items()
                ]
        return [self.flags]

    def context(self, name: str | None = None, any_project: bool = False) -> Context:
        """Make the context of the benchmark `name`, or else of the one that --name gives."""
        if name is None:
            name = self.flags.where.name
        values = self.surroundings.file.values_for(name) | self._parsed.given
        where = self.flags.where._replace(name=name, shared=bool(values.get("shared")))
        context = self.surroundings.context(where, self.console, any_project)
        self._place = context.place
        self._secrets = context.secrets
        return context

    def begin(self, options: Options) -> Context:
        """Make the context of a benchmark that is about to be judged.

        Until it has a result, its report files say that it did not finish.
        """
        self.console.quiet = options.output.quiet
        self.reports.expect(options)
        context = self.context(options.where.name)
        self.reports.begin(options, context.place)
        return context

    def conclude(
        self, comparison: Comparison, options: Options, context: Context, **extra_json: object
    ) -> int:
        """Report a benchmark's result, and return its exit code."""
        self.reports.conclude(options, comparison)
        vault_flag = str(context.place.vault) if options.where.vault else None
        self.console.report(comparison, context.place, vault_flag, **extra_json)
        return exit_code(comparison, options.gate)

    def fail(self, message: str) -> None:
        """Report an error on the console and in the report files, with secrets masked."""
        if self._secrets:
            message = self._secrets.mask(message)
        self.reports.fail(message)
        self.console.error(message)
        if self.console.as_json:
            from agmo_bench.report.json_report import error_document  # only --json needs it

            self.console.print_json(error_document(message, self._place, self.console.warnings))


def _parameters_used_in(command: str, parameters: Sequence[str]) -> list[str]:
    """Keep each NAME=A,B whose {NAME} appears in a command."""
    used = []
    for parameter in parameters:
        name, _, _ = parameter.partition("=")
        if "{" + name + "}" in command:
            used.append(parameter)
    return used


def require_command(options: Options) -> Options:
    """Return options that have a command. On a terminal, ask for one if none was given."""
    command = options.benchmark.command
    if not command and is_interactive():
        command = click.prompt("Benchmark command", err=True)
    if not command.strip():
        raise click.UsageError('Give the command to run, such as: agmo-bench run "./bench.sh"')
    return options._replace(benchmark=options.benchmark._replace(command=command))


def exit_code(comparison: Comparison, gate: Gate) -> int:
    """Return the exit code for a result, under --strict and --no-fail."""
    if comparison.status == "error":
        return FAILED
    has_failed = comparison.status == "regression" or (gate.strict and comparison.status != "ok")
    return REGRESSED if has_failed and not gate.no_fail else OK


def with_call(command: Callable[..., int | None]) -> Callable[..., None]:
    """Pass a command its `Call`, and turn each failure into a message and an exit code.

    The command returns its exit code, or None for `OK`.
    """

    @functools.wraps(command)
    def run_command(as_json: bool = False, **parameters: Any) -> None:
        call = Call(ParsedFlags.of(click.get_current_context()), as_json)
        try:
            code = command(call, **parameters) or OK
        except (WrongUsage, click.UsageError) as error:
            call.reports.fail(str(error))
            raise click.UsageError(printable(str(error))) from None
        except (BenchError, OSError, UnicodeEncodeError) as error:
            call.fail(describe_error(error))
            code = FAILED
        except (KeyboardInterrupt, click.Abort) as interrupt:
            call.fail(str(interrupt) or "Interrupted.")
            code = INTERRUPTED
        finally:
            write_errors = call.reports.finish()
        for message in write_errors:
            call.console.error(message)
        sys.exit(FAILED if write_errors else code)

    return run_command


class ReportingCommand(GroupedCommand):
    """A command with --junit and --markdown.

    Even a mistyped option is reported in those files, so that they never show an earlier pass.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        original_args = list(args)  # click consumes the list
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            lenient_ctx = self.make_context(
                ctx.info_name, original_args, resilient_parsing=True, ignore_unknown_options=True
            )
            reports = Call(ParsedFlags.of(lenient_ctx), as_json=False).reports
            reports.fail(error.format_message())
            reports.finish()
            raise

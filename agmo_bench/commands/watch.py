"""The `watch` command: keep verdicts and dashboards up to date as the vault changes.

It never writes a baseline, and never runs a command from a note.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from agmo_bench.commands.dashboard import refresh_dashboard
from agmo_bench.commands.refresh import RefreshedRun, Refresher
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.model import DOUBTFUL, FAILING, Comparison
from agmo_bench.report.comparison import headline_of
from agmo_bench.report.formatting import (
    describe_verdict,
    format_baseline,
    format_delta,
    format_metric,
)
from agmo_bench.settings.place import Place
from agmo_bench.system.desktop import is_on_windows_side
from agmo_bench.system.process import Command, execute
from agmo_bench.vault.folder import Folder

_NOTIFIER_TIMEOUT = 30  # seconds
_MAX_VARIABLE_LENGTH = 4000


@dataclass
class VaultWatcher:
    """Refreshes one project or the whole vault, and reports the verdicts that are new."""

    context: Context
    whole_vault: bool
    dry_run: bool = False
    on_regression: str | None = None  # the notifier's command
    _refreshers: dict[Path, Refresher] = field(default_factory=dict)  # by benchmark folder
    # By note: its last verdict line, and the regressed metrics that need no more notifying.
    _last_lines: dict[Path | None, str] = field(default_factory=dict)
    _known_regressions: dict[Path | None, set[str]] = field(default_factory=dict)
    _is_first_pass: bool = True

    def refresh_once(self) -> None:
        """Refresh everything once."""
        self._refresh_projects(self._project_folders())

    def watch_forever(self, poll: bool) -> None:
        """Refresh everything, and then each project whenever its files change."""
        # Imported late, so that a single pass does not load watchdog.
        from agmo_bench.commands.file_changes import VaultChanges

        # WSL passes on no file events from a Windows drive.
        poll = poll or is_on_windows_side(self.context.place.vault)
        for folders in VaultChanges(self._project_folders, poll, self.context.listener):
            self._refresh_projects(folders)

    def _project_folders(self) -> list[Path]:
        """List the `benchmarks` folder of each watched project that has one."""
        vault = self.context.place.vault
        if self.whole_vault:
            try:
                paths = sorted(vault.iterdir())
            except OSError:
                return []  # the drive may come back
            projects = [path for path in paths if not path.name.startswith((".", "_"))]
        else:
            projects = [vault / self.context.place.project]
        folders = [project / "benchmarks" for project in projects]
        # Unlike Path.is_dir, this never raises.
        return [folder for folder in folders if os.path.isdir(folder)]  # noqa: PTH112

    def _is_selected(self, folder: Folder) -> bool:
        """Return whether --name, if given, is this benchmark's."""
        return self.context.place.name in (None, folder.place.name)

    def _refresh_projects(self, project_folders: list[Path]) -> None:
        """Make one pass. A project's own dashboard comes last, since it sums up the named ones."""
        for path in project_folders:
            project = Folder(replace(self.context.place, project=path.parent.name, name=None))
            named: list[Folder] = []
            with suppress(OSError):
                named = [
                    folder for folder in project.named_benchmarks() if self._is_selected(folder)
                ]
            for folder in [*named, project]:
                sums_up_others = folder is project and bool(named)
                try:
                    if sums_up_others or folder.is_in_use():
                        self._refresh_benchmark(folder)
                except (BenchError, OSError) as error:
                    self.context.warn(f"{folder.path} was not refreshed. {error}")
        self._is_first_pass = False

    def _refresh_benchmark(self, folder: Folder) -> None:
        """Refresh one benchmark's run notes and its dashboard."""
        context = self.context.at(folder.place)
        if folder.path not in self._refreshers:
            self._refreshers[folder.path] = Refresher(context, self.dry_run)
        runs = self._refreshers[folder.path].refresh() if self._is_selected(folder) else []
        try:
            dashboard_files = refresh_dashboard(context, self.dry_run)
            if self.dry_run:
                notes = [run.comparison.run.path for run in runs if run.rewritten]
                for path in [*notes, *dashboard_files]:
                    context.listener.result(f"Would write {path}")
        finally:
            for run in runs:
                self._report_if_new(run, folder.place)

    def _report_if_new(self, refreshed: RefreshedRun, place: Place) -> None:
        """Report a verdict that this pass wrote, or that arrived while watching."""
        comparison = refreshed.comparison
        path = comparison.run.path
        line = _verdict_line(comparison, place)
        regressions = {verdict.name for verdict in comparison.having(*FAILING)}
        known_regressions = self._known_regressions.setdefault(path, set())
        if self._is_first_pass and comparison.run.status == "regression":
            known_regressions |= regressions  # the note said so before watching began

        has_arrived = not self._is_first_pass and self._last_lines.get(path) != line
        if refreshed.rewritten or has_arrived:
            self.context.listener.result(line)
            if regressions - known_regressions:
                self._notify(comparison, place, line)
        self._last_lines[path] = line
        known_regressions |= regressions

    def _notify(self, comparison: Comparison, place: Place, line: str) -> None:
        """Run the --on-regression command, if any, with the details in its environment."""
        if not self.on_regression or self.dry_run:
            return
        regressions = comparison.having(*FAILING)
        worst = regressions[0]
        details = {
            "PROJECT": place.project,
            "NAME": place.name or "",
            "NOTE": str(comparison.run.path),
            "COMMIT": comparison.run.commit or "",
            "SUMMARY": line,
            "REGRESSIONS": str(len(regressions)),
            "METRIC": worst.name,
            "BASELINE": format_baseline(worst),
            "CURRENT": format_metric(worst.current),
            "DELTA": format_delta(worst),
        }
        env = {
            f"AGMO_{key}": value.replace("\0", "")[:_MAX_VARIABLE_LENGTH]
            for key, value in details.items()
        }
        command = Command(self.on_regression, env=env, timeout=_NOTIFIER_TIMEOUT)
        finished = execute(command, on_output=self.context.listener.output)
        if finished.failure:
            failure, _, _advice = finished.failure.partition(";")
            self.context.warn(f"The notifier for {comparison.run.path} {failure}.")


def _verdict_line(comparison: Comparison, place: Place) -> str:
    """Sum up a run in one line, with its worst metric if that needs attention."""
    note = f"{place.title}/{comparison.run.path.stem}" if comparison.run.path else place.title
    line = f"{note}: {headline_of(comparison)}"
    if problems := comparison.having(*FAILING, *DOUBTFUL):
        worst = problems[0]
        line += f"; {worst.name} {describe_verdict(worst)}"
    return line

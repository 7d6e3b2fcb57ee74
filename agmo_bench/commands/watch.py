"""Keep reports and dashboards true as the vault changes.

It never writes a baseline, nor runs a command from a note.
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
from agmo_bench.report.figures import finding, shown, shown_baseline, shown_delta
from agmo_bench.report.report import summary
from agmo_bench.settings.place import Place
from agmo_bench.system.desktop import is_on_windows_side
from agmo_bench.system.process import Command, execute
from agmo_bench.vault.folder import Folder

_NOTIFIER_TIMEOUT = 30


@dataclass
class VaultWatcher:
    context: Context
    whole_vault: bool
    dry_run: bool = False
    on_regression: str | None = None
    refreshers: dict[Path, Refresher] = field(default_factory=dict)
    told: dict[Path | None, str] = field(default_factory=dict)
    alarmed: dict[Path | None, set[str]] = field(default_factory=dict)
    started: bool = False

    def project_folders(self) -> list[Path]:
        projects = [self.context.place.vault / self.context.place.project]
        if self.whole_vault:
            projects = []
            with suppress(OSError):  # the drive may come back
                projects = sorted(
                    path
                    for path in self.context.place.vault.iterdir()
                    if not path.name.startswith((".", "_"))
                )
        return [folder for project in projects if os.path.isdir(folder := project / "benchmarks")]  # noqa: PTH112 (never raises)

    def once(self) -> None:
        self._pass(self.project_folders())

    def forever(self, poll: bool) -> None:
        from agmo_bench.commands.file_changes import VaultChanges

        # WSL passes on no events from there.
        poll = poll or is_on_windows_side(self.context.place.vault)
        for folders in VaultChanges(self.project_folders, poll, self.context.listener):
            self._pass(folders)

    def _pass(self, project_folders: list[Path]) -> None:
        for path in project_folders:
            project = Folder(replace(self.context.place, project=path.parent.name, name=None))
            named: list[Folder] = []
            with suppress(OSError):
                named = [
                    folder
                    for folder in project.named()
                    if self.context.place.name in (None, folder.place.name)
                ]
            for folder in [*named, project]:
                try:
                    self._refresh(folder, has_named=folder is project and bool(named))
                except (BenchError, OSError) as error:
                    self.context.warn(f"{folder.path} was not refreshed. {error}")
        self.started = True

    def _refresh(self, folder: Folder, has_named: bool) -> None:
        if not (has_named or folder.is_in_use()):
            return
        refresher = self.refreshers.setdefault(
            folder.path, Refresher(folder, self.context.listener, self.dry_run)
        )
        seen = refresher.refresh() if self.context.place.name in (None, folder.place.name) else []
        try:
            written = refresh_dashboard(self.context.at(folder.place), self.dry_run)
            for path in (
                [one.comparison.run.path for one in seen if one.rewritten] + [*written]
                if self.dry_run
                else ()
            ):
                self.context.listener.result(f"Would write {path}")
        finally:
            for one in seen:
                self._tell(one, folder.place)

    def _tell(self, seen: RefreshedRun, place: Place) -> None:
        """Report a verdict if it is news.

        A verdict is news when we wrote it, or when it arrived while we were watching.
        """
        comparison = seen.comparison
        path = seen.comparison.run.path
        line = _verdict_line(comparison, place)
        regressed = {v.metric.name for v in comparison.having(*FAILING)}
        is_news = seen.rewritten or (self.started and self.told.get(path) != line)
        already = self.alarmed.setdefault(path, set())
        if not self.started and comparison.run.status == "regression":
            already |= regressed
        if is_news:
            self.context.listener.result(line)
            if self.on_regression and not self.dry_run and regressed - already:
                self._notify(self.on_regression, comparison, place, line)
        self.told[path] = line
        already |= regressed

    def _notify(self, command: str, comparison: Comparison, place: Place, line: str) -> None:
        regressions = comparison.having(*FAILING)
        worst = regressions[0]
        details = {
            "PROJECT": place.project,
            "NAME": place.name or "",
            "NOTE": str(comparison.run.path),
            "COMMIT": comparison.run.commit or "",
            "SUMMARY": line,
            "REGRESSIONS": str(len(regressions)),
            "METRIC": worst.metric.name,
            "BASELINE": shown_baseline(worst),
            "CURRENT": shown(worst.current),
            "DELTA": shown_delta(worst),
        }
        env = {f"AGMO_{key}": value.replace("\0", "")[:4000] for key, value in details.items()}
        finished = execute(
            Command(command, env=env, timeout=_NOTIFIER_TIMEOUT),
            on_output=self.context.listener.output,
        )
        if finished.failure:
            self.context.warn(
                f"The notifier for {comparison.run.path} {finished.failure.partition(';')[0]}."
            )


def _verdict_line(comparison: Comparison, place: Place) -> str:
    note = f"{place.title}/{comparison.run.path.stem}" if comparison.run.path else place.title
    worst = [
        f"{verdict.metric.name} {finding(verdict)}"
        for verdict in comparison.having(*FAILING, *DOUBTFUL)[:1]
    ]
    return "; ".join([f"{note}: {summary(comparison)}", *worst])

"""The files that CI reads."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agmo_bench.model import Comparison
    from agmo_bench.render.ci import Entry
    from agmo_bench.settings import Place


def check_destination(option: str, path: Path, place: Place) -> None:
    from agmo_bench.errors import BenchError

    if path.resolve().is_relative_to(place.vault / place.project / "benchmarks"):
        raise BenchError(f"{option} {path} is among the project's notes, and could replace one. Choose another path.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.open("a").close()


class Reports:
    """Several benchmarks may share a file, so each is written once, at the end."""

    def __init__(self) -> None:
        self.entries: dict[tuple[str, str], list[Entry]] = defaultdict(list)

    def _targets(self, chosen: Mapping[str, Any]) -> list[tuple[str, str]]:
        paths = {
            "junit": chosen["junit"],
            "markdown": chosen["markdown"],
            "summary": os.environ.get("GITHUB_STEP_SUMMARY"),
        }
        return [(kind, path) for kind, path in paths.items() if path]

    @contextmanager
    def covering(self, place: Place, chosen: Mapping[str, Any]) -> Iterator[None]:
        """Checks the destinations before the slow work. A failure is reported too, so no stale report passes for it."""
        from agmo_bench.errors import BenchError

        for kind, path in self._targets(chosen):
            if kind != "summary":
                check_destination(f"--{kind}", Path(path), place)
        try:
            yield
        except (BenchError, OSError, KeyboardInterrupt) as error:
            self.add(place, chosen, str(error) or "Interrupted.")
            raise

    def add(self, place: Place, chosen: Mapping[str, Any], result: Comparison | str) -> None:
        for target in self._targets(chosen):
            from agmo_bench.render.ci import Entry

            self.entries[target].append(
                Entry("/".join(filter(None, (place.project, place.name))), result, chosen["strict"])
            )

    def __enter__(self) -> Reports:
        return self

    def __exit__(self, *_: object) -> None:
        for (kind, path), entries in self.entries.items():
            from agmo_bench.render.ci import junit_report, markdown_report

            with Path(path).open("a" if kind == "summary" else "w", encoding="utf-8", errors="replace") as file:
                file.write(
                    junit_report(entries) if kind == "junit" else "\n" * (kind == "summary") + markdown_report(entries)
                )

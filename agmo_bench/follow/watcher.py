"""Lay every output of one call beside the same one: the baseline's, or else the first that is seen."""

from contextlib import suppress
from functools import cached_property

from agmo_bench.errors import BenchError
from agmo_bench.extract.guidance import Extraction
from agmo_bench.extract.net import MovedNumber, Net, Position
from agmo_bench.model import Baseline
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.output import baseline_output

_LARGEST_READ = 20_000_000  # bytes; of a larger output, what its note shows must do


class OutputWatcher:
    def __init__(self, baseline: Baseline | None = None, folder: Folder | None = None) -> None:
        """Without a baseline, the outputs are compared among themselves, as in pairs alone."""
        self.baseline = baseline
        self.folder = folder
        self._net: Net | None = None

    @cached_property
    def stored_lines(self) -> list[str]:
        """The baseline's output, if it has one."""
        if self.baseline and self.folder:
            with suppress(BenchError):
                output = baseline_output(self.baseline, self.folder.path, _LARGEST_READ)
                return "\n".join(output.streams).split("\n") if output else []
        return []

    @property
    def stamp(self) -> str | None:
        """What `Evidence.untracked_against` records."""
        return (self.baseline.promoted or "") if self.baseline else None

    def differences(self, found: Extraction) -> dict[Position, MovedNumber]:
        if self._net is None:
            self._net = Net(self.stored_lines if self.baseline else found.lines)
        return self._net.differences(found)

"""Compare each output of a command with the baseline's, to find numbers that moved unjudged."""

from functools import cached_property

from agmo_bench.errors import BenchError
from agmo_bench.extract.guidance import Extraction
from agmo_bench.extract.net import MovedNumber, Net, NumberIndex
from agmo_bench.masking import Secrets
from agmo_bench.model import Baseline
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.output import baseline_output

_MAX_OUTPUT_BYTES = 20_000_000  # of a larger output, only the part in its note is read


class OutputWatcher:
    """Compares outputs with one reference: the baseline's output, or else the first one seen."""

    def __init__(self, baseline: Baseline | None, folder: Folder, secrets: Secrets) -> None:
        """Without a baseline the outputs are compared among themselves, as for pairs alone."""
        self._baseline = baseline
        self._folder = folder
        self._secrets = secrets
        self._net: Net | None = None

    @cached_property
    def stored_lines(self) -> list[str]:
        """The lines of the baseline's output, if that can be read."""
        if not self._baseline:
            return []
        try:
            output = baseline_output(self._baseline, self._folder.path, _MAX_OUTPUT_BYTES)
        except BenchError:
            return []
        return "\n".join(output.streams).split("\n") if output else []

    @property
    def baseline_promoted(self) -> str | None:
        """When the baseline was promoted, which `Evidence.untracked_against` records."""
        if not self._baseline:
            return None
        return self._baseline.promoted or ""

    def differences(self, extraction: Extraction) -> dict[NumberIndex, MovedNumber]:
        """Find the numbers of an output that differ from the reference's and have no verdict."""
        # The stored output is masked, and lines are paired by their wording.
        extraction = extraction._replace(lines=self._secrets.mask_words(extraction.lines))
        if self._net is None:
            self._net = Net(self.stored_lines if self._baseline else extraction.lines)
        return self._net.differences(extraction)

"""The settings that a command printed, as they are kept with its run."""

from collections import defaultdict
from collections.abc import Sequence

from agmo_bench.errors import listed
from agmo_bench.extract.guidance import Extraction
from agmo_bench.masking import Secrets
from agmo_bench.model import Metric
from agmo_bench.report.figures import exact_amount

_MOST_SETTINGS, _MOST_VALUES = 200, 8


def settings_in(found: Extraction, metrics: Sequence[Metric], secrets: Secrets) -> dict[str, str]:
    """One that a row follows is a metric, and is judged as one."""
    tracked = {(metric.line, metric.value) for metric in metrics}
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for name, line, _, role, amount in found.left_out:
        if role != "setting" or not name or (line, amount.value) in tracked:
            continue
        has_room = name in values or len(values) < _MOST_SETTINGS
        # A number may be a part of a password.
        if has_room and secrets.mask(text := found.lines[line - 1]).count(
            amount.digits
        ) == text.count(amount.digits):
            values[name][exact_amount(amount.value, amount.unit)] = None
    return {name: listed(list(printed), _MOST_VALUES) for name, printed in values.items()}

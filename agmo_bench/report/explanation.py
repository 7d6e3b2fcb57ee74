"""The result of `explain`, as a note, for a terminal and as JSON."""

from collections.abc import Sequence
from decimal import Decimal

from agmo_bench.errors import join_names
from agmo_bench.judge.explanation import Explanation, FunctionChange
from agmo_bench.judge.increases import Increase
from agmo_bench.judge.profiles import Function, ProfileUnit, Stacks
from agmo_bench.report.escape import NO_BREAK_SPACE, fenced, inline, link
from agmo_bench.report.formatting import join_nonempty, pluralised
from agmo_bench.report.json_report import SCHEMA, Document
from agmo_bench.report.obsidian import callout_markdown, table_markdown, with_breaks, write_callout
from agmo_bench.report.sections import Callout, Section
from agmo_bench.report.slots import Slot
from agmo_bench.report.templates import fill_template
from agmo_bench.settings.place import Place
from agmo_bench.units.display import readable_unit

_MAX_NOTE_ROWS = 15
_MAX_TERMINAL_ROWS = 5
_MAX_COMMITS = 5
_MAX_DIFF_LINES = 40
_MAX_DIFF_LINE_LENGTH = 200
# The unit of the whole numbers in a file of folded stacks, and the factor that leads to it.
_FOLDED_UNITS: dict[ProfileUnit, tuple[str, float]] = {
    "seconds": ("microseconds", 1e6),
    "share": ("microseconds", 1e6),
    "iteration": ("picoseconds", 1e12),
    "bytes": ("bytes", 1),
}
_CHANGED_WORDS = {True: "yes", False: "no", None: "?"}
_WAITING_ADVICE = (
    "Look for sleeps, locks, disk or network, or for work that no longer runs in parallel."
)


def _before_and_after(explanation: Explanation, increase: Increase) -> list[str]:
    """Format a function's cost on the old side and on the new."""
    if explanation.unit == "seconds":
        return [_format_time(increase.before), _format_time(increase.after)]
    if explanation.unit == "share":
        before = increase.before / sum(explanation.increases.before.values())
        after = increase.after / sum(explanation.increases.after.values())
        return [f"{before:.1%}", f"{after:.1%}"]
    unit = "B" if explanation.unit == "bytes" else "s"
    return [_format_scaled(increase.before, unit), _format_scaled(increase.after, unit)]


def _format_scaled(number: float, unit: str) -> str:
    """Format an amount to three digits, in a unit that suits it."""
    value = Decimal(f"{number:.3g}")
    unit, factor = readable_unit(value, unit)
    return f"{(value * factor).normalize():f} {unit}"


def _format_time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.0f} ms"


def _format_share(explanation: Explanation, increase: Increase) -> str:
    """Format a function's share of the whole slowdown or rise."""
    return f"{increase.amount / explanation.increases.total:.0%}"


def _name_and_file(function: Function) -> str:
    return f"{function.name} in {function.file}" if function.file else function.name


def _where_changed(explanation: Explanation, function: Function) -> str:
    change = explanation.changes.get(function)
    if not change or not change.commits:
        return "changed"
    commits = [commit.id[:7] or "the working tree" for commit in change.commits]
    return f"changed in {join_names(commits, 2)}"


def _describe_increase(explanation: Explanation, increase: Increase) -> str:
    """Say how much more a function costs, and where it or its caller changed."""
    costs = " → ".join(_before_and_after(explanation, increase))
    share = _format_share(explanation, increase)
    endings = {
        "seconds": f", {share} of the slowdown",
        "iteration": f" an iteration, {share} of the slowdown",
        "share": " of the time",
        "bytes": f", {share} of the rise",
    }
    sentence = f"{_name_and_file(increase.function)}: {costs}{endings[explanation.unit]}"
    if increase.callee:
        sentence += f", mostly in {increase.callee.name}"
    if explanation.changed.get(increase.function):
        sentence += f", {_where_changed(explanation, increase.function)}"
    elif increase.caller:
        change = _where_changed(explanation, increase.caller)
        sentence += f", called from {increase.caller.name}, which {change}"
    return sentence


def _summary_callout(explanation: Explanation) -> Callout:
    """Sum up an explanation. It is never green: a profile that blames nothing rules nothing out."""
    increases = explanation.increases
    top_increase = (
        _describe_increase(explanation, increases.functions[0]) if increases.functions else ""
    )
    if explanation.waits:
        wall = " → ".join(map(_format_time, explanation.waits))
        cpu = " → ".join(
            _format_time(sum(side.values())) for side in (increases.before, increases.after)
        )
        title = f"The program waits: wall time {wall}, but CPU time {cpu}"
        lines = [_WAITING_ADVICE, top_increase] if top_increase else [_WAITING_ADVICE]
        return Callout("danger", title, lines)
    lines = [f"Only {explanation.benchmark} was profiled."] if explanation.benchmark else []
    if top_increase:
        return Callout("danger", top_increase, lines)
    loss = "rise" if explanation.unit == "bytes" else "slowdown"
    lines.append(f"This does not rule out a {loss} that is small, or spread over many functions.")
    return Callout("info", "No function got worse by more than the noise", lines)


def _functions_table(explanation: Explanation, max_rows: int) -> Section:
    increases = explanation.increases.functions
    header = ("Function", "File", "Before", "After", "Share", "Changed")
    rows = [_function_row(explanation, increase) for increase in increases[:max_rows]]
    lines = [f"… and {len(increases) - max_rows} more."] if len(increases) > max_rows else []
    return Section(header, rows, lines, right=("Before", "After", "Share"))


def _function_row(explanation: Explanation, increase: Increase) -> list[str]:
    name = increase.function.name
    if increase.callee:
        name += f" → {increase.callee.name}"
    changed = _CHANGED_WORDS[explanation.changed.get(increase.function)]
    if increase.caller:
        changed = f"its caller {increase.caller.name}"
    before, after = _before_and_after(explanation, increase)
    return [
        name,
        increase.function.file,
        before,
        after,
        _format_share(explanation, increase),
        changed,
    ]


def causes_section(explanation: Explanation) -> Section:
    """Tabulate the top functions under the summary, for a terminal or a pull request."""
    callout = _summary_callout(explanation)
    table = _functions_table(explanation, _MAX_TERMINAL_ROWS)
    return table._replace(title=callout.title, lines=[*table.lines, *callout.lines])


def _functions_markdown(explanation: Explanation) -> str:
    """Write the note's table of functions, in which names may wrap and figures may not."""
    table = _functions_table(explanation, _MAX_NOTE_ROWS)
    rows = []
    for name, file, *figures, changed in table.rows:
        unbroken = [figure.replace(" ", NO_BREAK_SPACE) for figure in figures]
        rows.append([with_breaks(name), with_breaks(file), *unbroken, with_breaks(changed)])
    return "\n\n".join([table_markdown(table._replace(rows=rows)), *table.lines])


def _change_markdown(function: Function, change: FunctionChange) -> str:
    """Write a heading for a function, with the commits that changed it and its diff."""
    commits = []
    for commit in change.commits[:_MAX_COMMITS]:
        line = f"- {commit.id[:7]} {inline(commit.subject)}"
        commits.append(line.replace("  ", " "))  # uncommitted changes have no id
    heading = f"### {inline(_name_and_file(function))}"
    return join_nonempty("\n\n", [heading, "\n".join(commits), _diff_markdown(change.diff)])


def _diff_markdown(diff: Sequence[str]) -> str:
    if not diff:
        return ""
    lines = [line[:_MAX_DIFF_LINE_LENGTH] for line in diff[:_MAX_DIFF_LINES]]
    if len(diff) > _MAX_DIFF_LINES:
        lines.append(f"… and {pluralised(len(diff) - _MAX_DIFF_LINES, 'more line')}")
    return fenced("\n".join(lines), language="diff")


def explanation_note_text(explanation: Explanation, place: Place, files: Sequence[str]) -> str:
    """Write the text of an explanation's note.

    `files` names the flame graph and the two sides' stacks in `_attachments/`.
    """
    graph, before, after = (f"../_attachments/{name}" for name in files)
    callout = _summary_callout(explanation)._replace(warnings=explanation.warnings)
    changes = [
        _change_markdown(function, change) for function, change in explanation.changes.items()
    ]
    folded_unit, _ = _FOLDED_UNITS[explanation.unit]
    return fill_template(
        "explanation.md",
        date=str(explanation.started.date()),
        project=place.project,
        verdict=callout_markdown(callout),
        functions=_functions_markdown(explanation),
        graph=f"![[{graph}]]",
        changes="\n\n".join(changes),
        command=fenced(f"$ {explanation.command}") if explanation.command else "",
        method=inline(explanation.method),
        unit=folded_unit,
        before=link(before, "before"),
        after=link(after, "after"),
    )


def explained_slot(explanation: Explanation, note: str) -> Slot:
    """Write the link to an explanation, for the note of the run that regressed."""
    lines = [
        inline(_summary_callout(explanation).title),
        link(f"_comparisons/{note}", "The functions and the flame graph"),
    ]
    title = "Where the memory went" if explanation.unit == "bytes" else "Where it got slower"
    return Slot("explained", write_callout("note", title, lines))


def folded_stacks(stacks: Stacks, unit: ProfileUnit) -> str:
    """Write stacks in the folded format that speedscope reads, which needs whole numbers."""
    _, factor = _FOLDED_UNITS[unit]
    lines = []
    for stack, cost in stacks.items():
        frames = ";".join(map(_folded_frame, stack))
        lines.append(f"{frames} {round(cost * factor)}\n")
    return "".join(sorted(lines))


def _folded_frame(function: Function) -> str:
    text = f"{function.name} ({function.file})" if function.file else function.name
    return " ".join(text.replace(";", ",").split())


def explanation_document(explanation: Explanation, warnings: Sequence[str]) -> Document:
    """Build the JSON of `explain`."""
    return {
        "schema": SCHEMA,
        "note": str(explanation.note) if explanation.note else None,
        "profiler": explanation.profiler,
        "benchmark": explanation.benchmark or None,
        "per_iteration": explanation.unit == "iteration",
        "by_shares": explanation.unit == "share",
        "waits": explanation.waits is not None,
        "warnings": list(warnings),
        "functions": [
            _function_fields(explanation, increase) for increase in explanation.increases.functions
        ],
    }


def _function_fields(explanation: Explanation, increase: Increase) -> Document:
    suffix = "bytes" if explanation.unit == "bytes" else "s"
    return {
        "name": increase.function.name,
        "file": increase.function.file or None,
        f"before_{suffix}": float(f"{increase.before:.6g}"),
        f"after_{suffix}": float(f"{increase.after:.6g}"),
        "changed": explanation.changed.get(increase.function),
        "callee": increase.callee.name if increase.callee else None,
        "changed_caller": increase.caller.name if increase.caller else None,
    }

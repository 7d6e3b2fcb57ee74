"""What `explain` found, as a note, for a terminal and as JSON."""

from collections.abc import Sequence
from decimal import Decimal

from agmo_bench.judge.explanation import Explanation, FunctionChange
from agmo_bench.judge.gains import Gain
from agmo_bench.judge.profiles import Function, Stacks, Unit
from agmo_bench.report.escape import fenced, inline, link
from agmo_bench.report.figures import counted
from agmo_bench.report.json_report import SCHEMA, Document
from agmo_bench.report.obsidian import callout_markdown, quoted, table_markdown, with_breaks
from agmo_bench.report.sections import Callout, Section
from agmo_bench.report.slots import Slot
from agmo_bench.report.templates import fill
from agmo_bench.settings.place import Place
from agmo_bench.units.display import readable_unit

_MOST_ROWS = 15
_MOST_COMMITS = 5
_MOST_DIFF_LINES = 40
_LONGEST_LINE = 200
_MOST_CAUSES = 5
_COUNTED_IN: dict[Unit, tuple[str, float]] = {
    "seconds": ("microseconds", 1e6),
    "share": ("microseconds", 1e6),
    "iteration": ("picoseconds", 1e12),
    "bytes": ("bytes", 1),
}
_CHANGED = {True: "yes", False: "no", None: "?"}


def _before_and_after(explanation: Explanation, gain: Gain) -> list[str]:
    """Show a function's figure on each side."""
    if explanation.unit == "seconds":
        return [_time(gain.before), _time(gain.after)]
    if explanation.unit == "share":
        before = gain.before / sum(explanation.gains.before.values())
        after = gain.after / sum(explanation.gains.after.values())
        return [f"{before:.1%}", f"{after:.1%}"]
    unit = "B" if explanation.unit == "bytes" else "s"
    return [_in_its_own_unit(gain.before, unit), _in_its_own_unit(gain.after, unit)]


def _in_its_own_unit(figure: float, unit: str) -> str:
    value = Decimal(f"{figure:.3g}")
    unit, factor = readable_unit(value, unit)
    return f"{(value * factor).normalize():f} {unit}"


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.0f} ms"


def _placed(function: Function) -> str:
    return f"{function.name} in {function.file}" if function.file else function.name


def _where_changed(change: FunctionChange | None) -> str:
    commits = [commit.id[:7] or "the working tree" for commit in change.commits] if change else []
    more = f" and {len(commits) - 2} more" if len(commits) > 2 else ""
    return f"changed in {', '.join(commits[:2])}{more}" if commits else "changed"


def _sentence(explanation: Explanation, gain: Gain) -> str:
    figures = " → ".join(_before_and_after(explanation, gain))
    share = f"{gain.amount / explanation.gains.total:.0%}"
    ending = {
        "seconds": f", {share} of the slowdown",
        "iteration": f" an iteration, {share} of the slowdown",
        "share": " of the time",
        "bytes": f", {share} of the rise",
    }
    facts = [f"{_placed(gain.function)}: {figures}{ending[explanation.unit]}"]
    facts += [f"mostly in {gain.callee.name}"] if gain.callee else []
    if explanation.changed.get(gain.function):
        facts.append(_where_changed(explanation.changes.get(gain.function)))
    elif gain.caller:
        facts.append(
            f"called from {gain.caller.name}, which "
            f"{_where_changed(explanation.changes.get(gain.caller))}"
        )
    return ", ".join(facts)


def finding(explanation: Explanation) -> Callout:
    """Sum up an explanation.

    It is never green, as a profile that blames nothing rules nothing out.
    """
    gains = explanation.gains
    cpu = " → ".join(_time(sum(side.values())) for side in (gains.before, gains.after))
    blames = [_sentence(explanation, gain) for gain in gains.found[:1]]
    if explanation.waits:
        wall = " → ".join(map(_time, explanation.waits))
        advice = (
            "Look for sleeps, locks, disk or network, or for work that no longer runs in parallel."
        )
        return Callout(
            "danger", f"The program waits: wall time {wall}, but CPU time {cpu}", [advice, *blames]
        )
    lines = [f"Only {explanation.benchmark} was profiled."] if explanation.benchmark else []
    if blames:
        return Callout("danger", blames[0], lines)
    loss = "rise" if explanation.unit == "bytes" else "slowdown"
    lines.append(f"This does not rule out a {loss} that is small, or spread over many functions.")
    return Callout("info", "No function's gain stands out from the noise", lines)


def functions_table(explanation: Explanation, most: int) -> Section:
    gains = explanation.gains
    rows = []
    for gain in gains.found[:most]:
        name = gain.function.name + (f" → {gain.callee.name}" if gain.callee else "")
        changed = (
            f"its caller {gain.caller.name}"
            if gain.caller
            else _CHANGED[explanation.changed.get(gain.function)]
        )
        rows.append(
            [
                name,
                gain.function.file,
                *_before_and_after(explanation, gain),
                f"{gain.amount / gains.total:.0%}",
                changed,
            ]
        )
    more = [f"… and {len(gains.found) - most} more."] if len(gains.found) > most else []
    header = ("Function", "File", "Before", "After", "Share", "Changed")
    return Section(header, rows, more, right=header[2:5])


def causes(explanation: Explanation) -> Section:
    """Give the top functions as a table, for a terminal or a pull request."""
    callout = finding(explanation)
    table = functions_table(explanation, _MOST_CAUSES)
    return table._replace(title=callout.title, lines=[*table.lines, *callout.lines])


def _change_text(function: Function, change: FunctionChange) -> str:
    commits = [
        f"- {commit.id[:7]} {inline(commit.subject)}".replace("  ", " ")
        for commit in change.commits
    ]
    diff = [line[:_LONGEST_LINE] for line in change.diff[:_MOST_DIFF_LINES]]
    diff += (
        [f"… and {counted(len(change.diff) - len(diff), 'more line')}"]
        if len(change.diff) > len(diff)
        else []
    )
    parts = [f"### {inline(_placed(function))}", "\n".join(commits[:_MOST_COMMITS])]
    return "\n\n".join(
        filter(None, [*parts, fenced(diff[0], "\n".join(diff[1:]), "diff") if diff else ""])
    )


def folded_stacks(stacks: Stacks, unit: Unit) -> str:
    """Write the stacks as speedscope reads them, with whole numbers."""
    factor = _COUNTED_IN[unit][1]

    def frame(function: Function) -> str:
        text = f"{function.name} ({function.file})" if function.file else function.name
        return " ".join(text.replace(";", ",").split())

    lines = (
        f"{';'.join(map(frame, stack))} {round(seconds * factor)}\n"
        for stack, seconds in stacks.items()
    )
    return "".join(sorted(lines))


def explanation_text(explanation: Explanation, place: Place, files: Sequence[str]) -> str:
    """Write the text of an explanation's note.

    `files` names the flame graph and the two sides' stacks in `_attachments/`.
    """
    graph, before, after = (f"../_attachments/{name}" for name in files)
    table = functions_table(explanation, _MOST_ROWS)
    rows = [
        [
            with_breaks(name),
            with_breaks(file),
            *(figure.replace(" ", "\u00a0") for figure in figures),
            with_breaks(changed),
        ]
        for name, file, *figures, changed in table.rows
    ]
    return fill(
        "explanation.md",
        date=str(explanation.started.date()),
        project=place.project,
        verdict=callout_markdown(finding(explanation)._replace(warnings=explanation.warnings)),
        functions="\n\n".join([table_markdown(table._replace(rows=rows)), *table.lines])
        if table.rows
        else "",
        graph=f"![[{graph}]]",
        changes="\n\n".join(_change_text(*item) for item in explanation.changes.items()),
        command=fenced(f"$ {explanation.command}") if explanation.command else "",
        method=inline(explanation.method),
        unit=_COUNTED_IN[explanation.unit][0],
        before=link(before, "before"),
        after=link(after, "after"),
    )


def explained_slot(explanation: Explanation, note: str) -> Slot:
    """Write the link to an explanation, for the note of the run that regressed."""
    lines = [
        inline(finding(explanation).title),
        link(f"_comparisons/{note}", "The functions and the flame graph"),
    ]
    title = "Where the memory went" if explanation.unit == "bytes" else "Where it got slower"
    return Slot("explained", quoted("note", title, lines))


def explanation_document(explanation: Explanation, warnings: Sequence[str]) -> Document:
    suffix = "bytes" if explanation.unit == "bytes" else "s"
    functions = [
        {
            "name": gain.function.name,
            "file": gain.function.file or None,
            f"before_{suffix}": float(f"{gain.before:.6g}"),
            f"after_{suffix}": float(f"{gain.after:.6g}"),
            "changed": explanation.changed.get(gain.function),
            "callee": gain.callee and gain.callee.name,
            "changed_caller": gain.caller and gain.caller.name,
        }
        for gain in explanation.gains.found
    ]
    return {
        "schema": SCHEMA,
        "note": explanation.note and str(explanation.note),
        "profiler": explanation.profiler,
        "benchmark": explanation.benchmark or None,
        "per_iteration": explanation.unit == "iteration",
        "by_shares": explanation.unit == "share",
        "waits": explanation.waits is not None,
        "warnings": list(warnings),
        "functions": functions,
    }

"""The note of one trial."""

from collections.abc import Mapping
from typing import NamedTuple

from agmo_bench.report.abridge import abridged
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.obsidian import callout_markdown, table_markdown
from agmo_bench.report.sections import Callout, Section
from agmo_bench.report.slots import PropertyValue, Slot
from agmo_bench.report.templates import fill
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import frontmatter_block
from agmo_bench.vault.format.output import output_blocks
from agmo_bench.vault.format.record import recorded

MOST_SHOWN = 50_000  # characters of one text


class TrialNote(NamedTuple):
    title: str
    started: str
    command: str
    prompt: str
    answer: str
    files: str
    streams: Mapping[str, str]


def blank_trial_note(trial: TrialNote) -> str:
    def block(name: str, text: str) -> str:
        return fenced(f"[{name}]", abridged(text, MOST_SHOWN)) if text.strip() else ""

    raw_output, is_whole = output_blocks(trial.streams)
    if not is_whole:
        raw_output += "\n\nThe .json file beside this note holds all of it."
    properties: dict[str, PropertyValue] = {
        "type": "benchmark-trial",
        "bench_format": BENCH_FORMAT,
        "bench_started": trial.started,
    }
    body = fill(
        "trial.md",
        title=inline(trial.title),
        command=fenced(f"$ {trial.command}"),
        prompt=block("prompt", trial.prompt),
        answer=block("answer", trial.answer),
        files=block("files", trial.files),
        raw_output=raw_output if any(trial.streams.values()) else "",
    )
    return recorded(frontmatter_block(properties) + body, [])


def grade_slots(outcome: Callout, evidence: Section) -> list[Slot]:
    return [
        Slot("outcome", callout_markdown(outcome)),
        Slot("grade", table_markdown(evidence), "table", "Grade", ("Command",)),
    ]

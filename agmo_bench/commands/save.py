"""Draft new notes and save them in the vault.

Measuring is slow, so a note that the vault cannot take is rescued to another folder.
"""

import os
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.dashboard import refresh_dashboards
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, describe_error
from agmo_bench.extract.screen import screen_blocks
from agmo_bench.model import Comparison, Judgement, Run
from agmo_bench.report.escape import link
from agmo_bench.report.run_verdict import write_run_verdict
from agmo_bench.settings.options import Options
from agmo_bench.settings.place import Place
from agmo_bench.system import machine
from agmo_bench.vault import files
from agmo_bench.vault.folder import now, numbered_names, run_note_names, shared_stem
from agmo_bench.vault.format.output import output_blocks
from agmo_bench.vault.format.run_note import run_note

_MAX_SYNCED_BYTES = 5_000_000  # Obsidian Sync leaves larger files behind
_MAX_PRIVATE_KEY_CHARS = 20_000
_CHUNK_CHARS = 1 << 20
_GZIP_WBITS = 31  # makes zlib write a gzip header


class Draft(NamedTuple):
    """A note or a part of one, with the files for `_attachments/` that it links to."""

    text: str
    attachments: Mapping[str, bytes] = {}


# Drafting


def draft_judged_run(
    run: Run, comparison: Comparison, judgement: Judgement, raw_output: Draft, place: Place
) -> Draft:
    """Draft a run's note, with its report, its chart and its raw output."""
    page = write_run_verdict(comparison, judgement, place.name)
    text = run_note(run, place, raw_output.text, (comparison, judgement), page)
    return Draft(text, {**raw_output.attachments, **page.attachments})


def draft_raw_output(streams: Mapping[str, bytes], options: Options, context: Context) -> Draft:
    """Draft a note's Raw Output, with secrets masked. It is empty under --no-raw.

    A long output is abridged in the note, and attached whole.
    """
    if options.output.no_raw:
        return Draft("")
    texts = {stream: _mask_output(data, context) for stream, data in streams.items()}
    blocks, is_whole = output_blocks(texts, may_fold=True)
    if is_whole:
        return Draft(blocks)

    name = f"{shared_stem(now(), machine.host())}-output.txt"
    size = sum(len(chunk) for chunk in _encode_in_chunks(texts))
    if size > _MAX_SYNCED_BYTES:
        name += ".gz"
        content = _gzip(_encode_in_chunks(texts))
    else:
        content = b"".join(_encode_in_chunks(texts))
    attachment_link = link(f"_attachments/{name}", "the whole output")
    text = f"{blocks}\n\nMost of the middle is left out here; see {attachment_link}."
    return Draft(text, {name: content})


def _mask_output(data: bytes, context: Context) -> str:
    """Return an output as a terminal would show it, with secrets masked.

    Masking copies its input, so it gets one block at a time, to save memory.
    """
    masked = ""
    pending = ""
    for block in screen_blocks(data):
        pending += block
        key_may_continue = "PRIVATE KEY" in block[-_MAX_PRIVATE_KEY_CHARS:]
        if not key_may_continue:
            masked += context.secrets.mask(pending)  # CPython grows the string in place
            pending = ""
    masked += context.secrets.mask(pending)
    return masked


def _encode_in_chunks(texts: Mapping[str, str]) -> Iterator[bytes]:
    """Yield the content of an output's attachment: each stream under a line with its name."""
    for stream, text in texts.items():
        if not text:
            continue
        yield f"[{stream}]\n".encode()
        for start in range(0, len(text), _CHUNK_CHARS):
            yield text[start : start + _CHUNK_CHARS].encode()
        yield b"\n"


def _gzip(chunks: Iterable[bytes]) -> bytes:
    compressor = zlib.compressobj(level=3, wbits=_GZIP_WBITS)
    compressed = [compressor.compress(chunk) for chunk in chunks]
    return b"".join([*compressed, compressor.flush()])


# Saving


def save_run(
    draft_of: Callable[[Comparison], Draft], comparison: Comparison, context: Context
) -> Comparison:
    """Save a run's note, refresh the dashboards, and return the comparison with the note's path.

    A note's next steps name the note itself, so `draft_of` is called once its path is chosen.
    If saving fails, the comparison is returned with that error, so that it is still reported.
    """
    folder = context.folder
    started = comparison.run.started or now()
    # A shared name has a random part, so it is chosen only once.
    stem = shared_stem(started, machine.host()) if folder.place.shared else None

    def candidate_names() -> Iterator[str]:
        return numbered_names(stem) if stem else run_note_names(started)

    def first_free_path() -> Path:
        paths = (folder.path / name for name in candidate_names())
        return next(path for path in paths if files.is_free(path))

    path = first_free_path()
    draft = draft_of(_with_path(comparison, path))
    try:
        with saving(draft, context):
            if not files.is_free(path):  # another run took it before this one had the lock
                draft = draft_of(_with_path(comparison, first_free_path()))
            path = files.create(folder.path, folder.place.vault, candidate_names(), draft.text)
    except BenchError as error:
        return replace(comparison, error=error)
    refresh_dashboards(context)
    return _with_path(comparison, path)


def _with_path(comparison: Comparison, path: Path) -> Comparison:
    return replace(comparison, run=replace(comparison.run, path=path))


def save_comparison(draft: Draft, kind: str, context: Context) -> Path:
    """Save a note in `_comparisons/`, outside the history. `kind`, such as "ab", ends its name."""
    folder = context.folder
    with saving(draft, context):
        names = numbered_names(f"{folder.new_stem()}-{kind}")
        return files.create(folder.comparisons, folder.place.vault, names, draft.text)


@contextmanager
def saving(draft: Draft, context: Context) -> Iterator[None]:
    """Lock the benchmark's folder and write the attachments, so that the body can write the note.

    If any of that fails, rescue the draft, and raise a `BenchError` that says where it is.
    """
    folder = context.folder
    try:
        make_folder(context)
        with files.locked(folder.path):
            folder.delete_abandoned_files()
            write_attachments(draft, folder.path, folder.place.vault)
            yield
    except (BenchError, OSError) as error:
        rescued = _rescue(draft, folder.place)
        outcome = "It could not be kept anywhere else either."
        if rescued:
            outcome = (
                f"It was kept as {rescued}; move it to {folder.path} once that can be written."
            )
        raise BenchError(
            f"The note could not be saved in the vault. {describe_error(error)}\n{outcome}"
        ) from None


def make_folder(context: Context) -> None:
    """Create the benchmark's folder, and the default vault if it is in use and does not exist."""
    place = context.place
    if place.vault_is_default and not place.vault.exists():
        place.vault.mkdir(parents=True, exist_ok=True)
        context.say(
            f"Made a new vault at {place.vault}. "
            "Open it in Obsidian, or set $AGMO_VAULT_ROOT to your own."
        )
    context.folder.make()


def write_attachments(draft: Draft, folder: Path, vault: Path) -> None:
    """Write a draft's attachments, which must be there before the note that links to them."""
    for name, content in draft.attachments.items():
        files.write(folder / "_attachments" / name, vault, content)


def _rescue(draft: Draft, place: Place) -> Path | None:
    """Write a note in the user's state folder, or else the temporary one. Return its path."""
    state_home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    rescue_folder = (state_home / "agmo-bench" / "rescued").resolve()
    prefix = f"{place.project}-"
    if not rescue_folder.is_relative_to(place.vault):
        with suppress(BenchError, OSError):
            rescue_folder.mkdir(parents=True, exist_ok=True)
            return _write_in_new_folder(draft, prefix, rescue_folder)
    with suppress(BenchError, OSError):
        return _write_in_new_folder(draft, prefix)
    return None


def _write_in_new_folder(draft: Draft, prefix: str, parent: Path | None = None) -> Path:
    """Write a note in a new folder under `parent`, by default the system's temporary folder."""
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
    try:
        write_attachments(draft, folder, folder)
        names = numbered_names(shared_stem(now(), machine.host()))
        return files.create(folder, folder, names, draft.text)
    finally:
        with suppress(OSError):
            folder.rmdir()  # succeeds only if nothing was written

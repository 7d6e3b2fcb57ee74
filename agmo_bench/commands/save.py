"""Put new notes in the vault, or else somewhere safe."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.dashboard import refresh_dashboards
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, describe
from agmo_bench.extract.screen import screen_blocks
from agmo_bench.model import Comparison
from agmo_bench.report.escape import link
from agmo_bench.settings.place import Place
from agmo_bench.system import machine
from agmo_bench.vault import files
from agmo_bench.vault.folder import free_names, now, numbered, shared_stem
from agmo_bench.vault.format.output import output_blocks

_LARGEST_SYNCED = 5_000_000  # Obsidian Sync leaves larger files behind
_LONGEST_KEY = 20_000  # characters
_PIECE = 1 << 20


class Draft(NamedTuple):
    """A note or a part of one, with the files for `_attachments/` that it links to."""

    text: str
    attachments: Mapping[str, bytes] = {}


def _masked_text(data: bytes, context: Context) -> str:
    """Mask a block at a time, as masking copies what it is given."""
    text = ""
    held = ""
    for block in screen_blocks(data):
        held += block
        if "PRIVATE KEY" not in block[-_LONGEST_KEY:]:  # or its end may be in the next block
            text += context.secrets.mask(held)  # CPython grows the text in place
            held = ""
    text += context.secrets.mask(held)
    return text


def _encoded(texts: Mapping[str, str]) -> Iterator[bytes]:
    """Yield the whole output in pieces, each stream under its name."""
    for stream, text in texts.items():
        if text:
            yield f"[{stream}]\n".encode()
            for start in range(0, len(text), _PIECE):
                yield text[start : start + _PIECE].encode()
            yield b"\n"


def _gzipped(pieces: Iterable[bytes]) -> bytes:
    packer = zlib.compressobj(3, wbits=31)
    return b"".join([*map(packer.compress, pieces), packer.flush()])


def raw_output(streams: Mapping[str, bytes], context: Context) -> Draft:
    texts = {name: _masked_text(data, context) for name, data in streams.items()}
    blocks, is_whole = output_blocks(texts, may_fold=True)
    if is_whole:
        return Draft(blocks)
    name = f"{shared_stem(now(), machine.host())}-output.txt"
    if sum(map(len, _encoded(texts))) > _LARGEST_SYNCED:
        name += ".gz"
        whole = _gzipped(_encoded(texts))
    else:
        whole = b"".join(_encoded(texts))
    return Draft(
        f"{blocks}\n\nMost of the middle is left out here; "
        f"see {link(f'_attachments/{name}', 'the whole output')}.",
        {name: whole},
    )


def make_folder(context: Context) -> None:
    place = context.place
    if place.vault_is_default and not place.vault.exists():
        place.vault.mkdir(parents=True, exist_ok=True)
        context.say(
            f"Made a new vault at {place.vault}. "
            "Open it in Obsidian, or set $AGMO_VAULT_ROOT to your own."
        )
    context.folder.make()


def attach(draft: Draft, folder: Path, root: Path) -> None:
    """Write a draft's attachments, which must be there before the note that links to them."""
    for name, content in draft.attachments.items():
        files.write(folder / "_attachments" / name, root, content)


def save_run(
    draft_of: Callable[[Comparison], Draft], comparison: Comparison, context: Context
) -> Comparison:
    """Save a run's note. One that cannot be saved is still reported, with that as its error.

    The note's next steps name the run, so `draft_of` gets a comparison that knows its path.
    """
    folder = context.folder
    started = comparison.run.started or now()

    def names() -> Iterable[str]:
        if folder.place.shared:
            return numbered(shared_stem(started, machine.host()))
        return free_names(started)

    def under_a_free_name() -> Comparison:
        path = next(folder.path / name for name in names() if files.is_free(folder.path / name))
        return replace(comparison, run=replace(comparison.run, path=path))

    named = under_a_free_name()
    draft = draft_of(named)
    try:
        with saving(draft, context):
            if named.run.path and not files.is_free(named.run.path):  # another run took it
                draft = draft_of(under_a_free_name())
            path = files.create(folder.path, folder.place.vault, names(), draft.text)
    except BenchError as error:
        return replace(comparison, error=error)
    refresh_dashboards(context)
    return replace(comparison, run=replace(comparison.run, path=path))


def save_comparison(draft: Draft, kind: str, context: Context) -> Path:
    folder = context.folder
    with saving(draft, context):
        return files.create(
            folder.comparisons,
            folder.place.vault,
            numbered(f"{folder.new_stem()}-{kind}"),
            draft.text,
        )


@contextmanager
def saving(draft: Draft, context: Context) -> Iterator[None]:
    folder = context.folder
    try:
        make_folder(context)
        with files.locked(folder.path):
            folder.sweep()
            attach(draft, folder.path, folder.place.vault)
            yield
    except (BenchError, OSError) as error:
        rescued = _rescue(draft, folder.place)
        outcome = (
            f"It was kept as {rescued}; move it to {folder.path} once that can be written."
            if rescued
            else "It could not be kept anywhere else either."
        )
        raise BenchError(
            f"The note could not be saved in the vault. {describe(error)}\n{outcome}"
        ) from None


def _rescue(draft: Draft, place: Place) -> Path | None:
    import tempfile

    state = (
        Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        / "agmo-bench"
        / "rescued"
    )
    for parent in (state.resolve(), None):  # None: the system's temporary folder
        with suppress(BenchError, OSError):
            if parent:
                if parent.is_relative_to(place.vault):
                    continue
                parent.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=f"{place.project}-", dir=parent)).resolve()
            try:
                attach(draft, folder, folder)
                return files.create(
                    folder, folder, numbered(shared_stem(now(), machine.host())), draft.text
                )
            finally:
                with suppress(OSError):
                    folder.rmdir()  # only if nothing arrived
    return None

"""agmo-bench.toml."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from agmo_bench.errors import NoteError, did_you_mean
from agmo_bench.settings.names import checked_name, fit_name
from agmo_bench.settings.options import FILE_KEYS
from agmo_bench.text import decode

FILE_NAME = "agmo-bench.toml"
_TOP_KEYS = ("project", "vault", "benchmarks", "defaults")
_PATH_KEYS = ("junit", "markdown")

Chosen = dict[str, Any]


class SettingsFile:
    """A file that does not exist chooses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = _load(path) if path.is_file() else {}

    @property
    def project(self) -> str | None:
        project = self._text("project")
        return None if project is None else checked_name(project, f"In {self.path}, the project")

    @property
    def vault(self) -> str | None:
        return self._text("vault")

    @cached_property
    def benchmarks(self) -> dict[str, Chosen]:
        """What each declared benchmark chooses, the defaults included."""
        benchmarks = {}
        defaults = self._defaults
        for name, table in self._table("benchmarks", "benchmarks.api").items():
            if not isinstance(table, dict):
                problem = (
                    f'benchmarks.{name} must be a table: [benchmarks.{name}], then command = "...".'
                )
                raise NoteError(self.path, problem)
            chosen = defaults | self._checked(table, f" in [benchmarks.{name}]")
            benchmarks[checked_name(name, f"In {self.path}, the name")] = chosen
        return benchmarks

    def report_paths(self, name: str | None, of_all: bool) -> dict[str | None, Chosen]:
        """Give the paths of each benchmark's reports, whatever faults the rest of the file has."""

        def paths(*tables: object) -> Chosen:
            texts = {
                key: value
                for table in tables
                if isinstance(table, dict)
                for key, value in table.items()
            }
            return {
                key: str(self.path.parent / texts[key])
                for key in _PATH_KEYS
                if isinstance(texts.get(key), str)
            }

        declared = self._data.get("benchmarks")
        declared = declared if isinstance(declared, dict) else {}
        names = list(declared) if of_all and declared else [name]
        return {
            one: paths(self._data, self._data.get("defaults"), declared.get(one)) for one in names
        }

    def chosen_for(self, name: str | None) -> Chosen:
        """Give what the file chooses for a benchmark.

        A fault anywhere in the file is an error here.
        """
        return self.benchmarks.get(name or "", self._defaults)

    @cached_property
    def _defaults(self) -> Chosen:
        for key in ("project", "vault"):
            self._text(key)
        at_the_top = self._checked(self._data, "", _TOP_KEYS)
        return at_the_top | self._checked(self._table("defaults", "defaults"), " in [defaults]")

    def _text(self, key: str) -> str | None:
        value = self._data.get(key)
        if not isinstance(value, str | None):
            raise NoteError(self.path, f"{key} is {value!r}: it must be text in quotes.")
        return value

    def _table(self, key: str, example: str) -> dict[str, Any]:
        value = self._data.get(key, {})
        if not isinstance(value, dict):
            raise NoteError(self.path, f"{key} must be a table, such as [{example}].")
        return value

    def _checked(
        self, table: Mapping[str, object], where: str, also_known: tuple[str, ...] = ()
    ) -> Chosen:
        chosen: Chosen = {}
        for key, value in table.items():
            name = key.replace("-", "_")
            if key in also_known:
                continue
            if name not in FILE_KEYS:
                raise NoteError(self.path, f"unknown key {key}{where}.{_advice(key, also_known)}")
            try:
                chosen[name] = FILE_KEYS[name](value)
            except ValueError as error:
                raise NoteError(self.path, f"{key}{where} is {value!r}: {error}") from None
        if "carry" in chosen:
            chosen["carry"] = tuple(str(self.path.parent / path) for path in chosen["carry"])
        return chosen | {
            name: str(self.path.parent / chosen[name]) for name in _PATH_KEYS if name in chosen
        }


def _advice(key: str, also_known: tuple[str, ...]) -> str:
    if key in ("vault", "project"):
        return " It belongs at the top, before any [table]."
    known = [*also_known, *(name.replace("_", "-") for name in FILE_KEYS)]
    return did_you_mean(key, known) or " `agmo-bench run --help` lists the options."


def _load(path: Path) -> dict[str, Any]:
    import tomllib

    data = path.read_bytes()
    try:
        return tomllib.loads(decode(data))
    except UnicodeDecodeError:
        raise NoteError(path, "not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = "Text needs straight quotes ('single' ones around a backslash), and numbers a decimal point."
        raise NoteError(path, f"not valid TOML: {error}. {advice}") from None


def find_settings_file(top: Path | None) -> SettingsFile:
    """Find the settings: at the repository's top or, outside a repository, in the current folder or
    above.
    """
    paths = [folder / FILE_NAME for folder in ([top] if top else [Path.cwd(), *Path.cwd().parents])]
    return SettingsFile(next((path for path in paths if path.is_file()), paths[0]))


def declared_in(data: bytes) -> set[str]:
    """The benchmarks' names, whatever else the text holds, as it may be another commit's.

    Raises ValueError.
    """
    import tomllib

    benchmarks = tomllib.loads(decode(data)).get("benchmarks")
    return {fit_name(name) for name in benchmarks} if isinstance(benchmarks, dict) else set()

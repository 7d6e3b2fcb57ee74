"""Find, read and check agmo-bench.toml.

An option may stand at the top of the file, in `[defaults]` or in `[benchmarks.NAME]`. Each of these
overrides the one before it.
"""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from agmo_bench.errors import NoteError, did_you_mean
from agmo_bench.settings.names import checked_name, to_folder_name
from agmo_bench.settings.options import FILE_KEYS
from agmo_bench.text import decode

SETTINGS_FILE_NAME = "agmo-bench.toml"
_TOP_LEVEL_KEYS = ("project", "vault", "benchmarks", "defaults")
_REPORT_PATH_KEYS = ("junit", "markdown")

OptionValues = dict[str, Any]  # by the option's name


class SettingsFile:
    """One agmo-bench.toml. A file that does not exist is taken to be empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = _load(path) if path.is_file() else {}

    @property
    def project(self) -> str | None:
        """The project that the file names, if any."""
        project = self._top_level_text("project")
        return None if project is None else checked_name(project, f"In {self.path}, the project")

    @property
    def vault(self) -> str | None:
        """The path of the vault, as it is written."""
        return self._top_level_text("vault")

    @cached_property
    def benchmarks(self) -> dict[str, OptionValues]:
        """The options of each declared benchmark, including the defaults."""
        benchmarks = {}
        defaults = self._defaults
        for name, table in self._table("benchmarks", example="benchmarks.api").items():
            key = f"benchmarks.{name}"
            if not isinstance(table, dict):
                raise NoteError(self.path, f'{key} must be a table: [{key}], then command = "...".')
            values = defaults | self._read_options(table, location=f" in [{key}]")
            benchmarks[checked_name(name, f"In {self.path}, the name")] = values
        return benchmarks

    def values_for(self, name: str | None) -> OptionValues:
        """Return the options of a benchmark, or the defaults if it is not declared.

        A fault anywhere in the file raises an error.
        """
        return self.benchmarks.get(name or "", self._defaults)

    def report_paths(self, name: str | None, for_all: bool) -> dict[str | None, OptionValues]:
        """Return `junit` and `markdown` for one benchmark, or for all that are declared.

        Faults elsewhere in the file are ignored, so that they can be written to these reports.
        """
        declared = self._data.get("benchmarks")
        if not isinstance(declared, dict):
            declared = {}
        names = list(declared) if for_all and declared else [name]
        paths = {}
        for benchmark in names:
            merged: OptionValues = {}
            for table in (self._data, self._data.get("defaults"), declared.get(benchmark)):
                if isinstance(table, dict):
                    merged |= table
            paths[benchmark] = self._resolve_report_paths(merged)
        return paths

    @cached_property
    def _defaults(self) -> OptionValues:
        for key in ("project", "vault"):
            self._top_level_text(key)  # raises if it is not text
        top_level = self._read_options(self._data, location="", other_keys=_TOP_LEVEL_KEYS)
        defaults = self._table("defaults", example="defaults")
        return top_level | self._read_options(defaults, location=" in [defaults]")

    def _top_level_text(self, key: str) -> str | None:
        value = self._data.get(key)
        if not isinstance(value, str | None):
            raise NoteError(self.path, f"{key} is {value!r}: it must be text in quotes.")
        return value

    def _table(self, key: str, example: str) -> dict[str, Any]:
        value = self._data.get(key, {})
        if not isinstance(value, dict):
            raise NoteError(self.path, f"{key} must be a table, such as [{example}].")
        return value

    def _read_options(
        self, table: Mapping[str, object], location: str, other_keys: tuple[str, ...] = ()
    ) -> OptionValues:
        """Check and convert the options in one table, skipping its `other_keys`.

        `location` follows the key in an error message.
        """
        values: OptionValues = {}
        for key, value in table.items():
            if key in other_keys:
                continue
            name = key.replace("-", "_")
            if name not in FILE_KEYS:
                advice = _unknown_key_advice(key, other_keys)
                raise NoteError(self.path, f"unknown key {key}{location}.{advice}")
            try:
                values[name] = FILE_KEYS[name](value)
            except ValueError as error:
                raise NoteError(self.path, f"{key}{location} is {value!r}: {error}") from None
        if "carry" in values:
            values["carry"] = tuple(map(self._resolve, values["carry"]))
        return values | self._resolve_report_paths(values)

    def _resolve_report_paths(self, values: OptionValues) -> OptionValues:
        keys = [key for key in _REPORT_PATH_KEYS if isinstance(values.get(key), str)]
        return {key: self._resolve(values[key]) for key in keys}

    def _resolve(self, path: str) -> str:
        """Resolve a relative path against the file's folder."""
        return str(self.path.parent / path)


def _unknown_key_advice(key: str, other_keys: tuple[str, ...]) -> str:
    if key in ("vault", "project"):
        return " It belongs at the top, before any [table]."
    option_keys = [name.replace("_", "-") for name in FILE_KEYS]
    suggestion = did_you_mean(key, [*other_keys, *option_keys])
    return suggestion or " `agmo-bench run --help` lists the options."


def _parse_toml(data: bytes) -> dict[str, Any]:
    """Parse TOML. Raises ValueError for invalid TOML or text."""
    import tomllib  # a run without a settings file does not need it

    return tomllib.loads(decode(data))


def _load(path: Path) -> dict[str, Any]:
    try:
        return _parse_toml(path.read_bytes())
    except UnicodeDecodeError:
        raise NoteError(path, "not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        problem = (
            f"not valid TOML: {error}. Text needs straight quotes "
            "(single quotes if it holds a backslash), and a fraction needs a point, as in 2.5."
        )
        raise NoteError(path, problem) from None


def find_settings_file(top: Path | None) -> SettingsFile:
    """Find the file in the repository's top folder or, with no repository, here or above."""
    folders = [top] if top else [Path.cwd(), *Path.cwd().parents]
    for folder in folders:
        if (folder / SETTINGS_FILE_NAME).is_file():
            return SettingsFile(folder / SETTINGS_FILE_NAME)
    return SettingsFile(folders[0] / SETTINGS_FILE_NAME)


def declared_benchmark_names(data: bytes) -> set[str]:
    """Return the names of the benchmarks that a file's content declares.

    Nothing else in it is checked, since it may be from another commit. Raises ValueError.
    """
    benchmarks = _parse_toml(data).get("benchmarks")
    if not isinstance(benchmarks, dict):
        return set()
    return {to_folder_name(name) for name in benchmarks}

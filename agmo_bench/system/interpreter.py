"""Find the versions of the well-known interpreters that a shell command has started.

The command is read, and not run. If its text leaves doubt about whether a program started, or
which one, that program is not asked for its version.
"""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.shell import leading_commands
from agmo_bench.system.machine import INTERPRETERS
from agmo_bench.system.process import Command, execute

_TIMEOUT_SECONDS = 3
_SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}
_PROGRAM = re.compile(r"([A-Za-z]+)(?:\d[\d.]*t?)?")  # python3.13t
_VERSION = r"(\d+(?:\.\d+)*[\w+-]*)"
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
# Programs that run the rest of their line, each with a pattern for its own harmless arguments.
_WRAPPERS = {
    "env": "--",
    "exec": "--",
    "nohup": "--",
    "time": "-[pvl]",
    "nice": r"-n|-n?-?\d+|\d+",
    "timeout": r"-k|\d[\d.]*[smhd]?",
    "taskset": r"-c|--cpu-list|\d[\w,-]*",
    "chrt": r"-[bfior]|\d+",
    "stdbuf": r"-[ioe]\w+",
}
# After one of these, the text does not show what runs, or with which PATH.
_OPAQUE_COMMANDS = {
    "if", "case", "for", "while", "until", "function", "{", "exit", "eval", "source", ".", "alias",
    "unset", "pushd", "conda", "mamba", "micromamba", "nvm", "module",
}  # fmt: skip


def _expand(word: str, env: Mapping[str, str]) -> str:
    """Expand `~` and the variables that `env` holds."""
    word = _VARIABLE.sub(lambda match: env.get(match[1] or match[2], match[0]), word)
    return os.path.expanduser(word)  # noqa: PTH111 (a Path would drop the ./ of a program)


def _skip_to_program(words: list[str], env: dict[str, str]) -> list[str]:
    """Return the words after any assignments and wrappers, and put the assignments in `env`."""
    wrapper_argument = None
    for index, word in enumerate(words):
        program = word.removeprefix("/usr/bin/")
        if assignment := _ASSIGNMENT.fullmatch(word):
            env[assignment[1]] = _expand(assignment[2], env)
        elif program in _WRAPPERS:
            wrapper_argument = _WRAPPERS[program]
        elif not (wrapper_argument and re.fullmatch(wrapper_argument, word)):
            return [_expand(word, env) for word in words[index:]]
    return []


def _find_program(program: str, folder: Path, env: Mapping[str, str]) -> str | None:
    """Return the path of an installed program, as a shell in `folder` would find it."""
    if "/" not in program:
        search_path = env.get("PATH", os.defpath)
        if "$" in search_path or "`" in search_path:
            return None
        entries = [str(folder / entry) for entry in search_path.split(os.pathsep)]
        return shutil.which(program, path=os.pathsep.join(entries))
    # A project's own ./go or bin/node is not an interpreter.
    path = folder / program
    is_outside_folder = Path(program).is_absolute() and folder not in path.parents
    is_installed = is_outside_folder and path.parent.name in ("bin", "shims")
    if is_installed or (path.parent.parent / "pyvenv.cfg").is_file():
        return shutil.which(str(path))
    return None


def _ask_version(words: list[str], folder: Path, env: Mapping[str, str]) -> str:
    """Return the title and version of the interpreter that a command starts, or ""."""
    name = _PROGRAM.fullmatch(words[0].rpartition("/")[2])
    chooses_toolchain = len(words) > 1 and words[1].startswith("+")  # cargo +nightly
    if not name or name[1] not in INTERPRETERS or chooses_toolchain:
        return ""
    title, option, version_prefix = INTERPRETERS[name[1]]
    program = _find_program(words[0], folder, env)
    if program is None:
        return ""
    command = Command(shlex.join([program, option]), cwd=folder, env=env, timeout=_TIMEOUT_SECONDS)
    try:
        finished = execute(command)
    except (BenchError, OSError):  # a missing version must not cost the benchmark's results
        return ""
    if finished.failure:
        return ""
    output = (finished.stdout + finished.stderr).decode(errors="replace")
    if "PyPy" in output:  # its virtual environments call it python
        title, _, version_prefix = INTERPRETERS["pypy"]
    version = re.search(version_prefix + _VERSION, output, re.MULTILINE)
    return f"{title} {version[1]}" if version else ""


def interpreters_of(command: Command) -> str:
    """Name the interpreters that a successful command started, such as `Python 3.13.1`."""
    if Path(command.shell or "sh").name not in _SHELLS:
        return ""
    folder = (command.cwd or Path()).absolute()
    shell_env = command.environment()
    versions = set()
    for typed_words, surely_ran in leading_commands(command.text):
        first_word = typed_words[0]
        env = shell_env | {"PWD": str(folder)}
        words = _skip_to_program(typed_words[1:] if first_word == "export" else typed_words, env)
        if words and words[0] in _OPAQUE_COMMANDS:
            break
        changes_shell = not words or first_word in ("export", "cd")
        if changes_shell and not surely_ran:
            break
        if first_word == "cd":
            folder /= words[-1]
        elif changes_shell:
            shell_env = env
        elif surely_ran:
            versions.add(_ask_version(words, folder, env))
    return ", ".join(sorted(versions - {""}))

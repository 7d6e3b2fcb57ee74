"""The versions of the well-known interpreters that a shell command has started.

The command is only read. Where that leaves doubt whether a program started, or which one, it is not
asked.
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

_PATIENCE = 3  # seconds
_SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}
_PROGRAM = re.compile(r"([A-Za-z]+)(?:\d[\d.]*t?)?")  # python3.13t
_VERSION = r"(\d+(?:\.\d+)*[\w+-]*)"
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
# Programs that start the rest of their line, each with the arguments that are known to leave it so.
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
# After one of these, it cannot be told what runs, or with which PATH.
_OBSCURES = {
    "if", "case", "for", "while", "until", "function", "{", "exit", "eval", "source", ".", "alias", "unset", "pushd",
    "conda", "mamba", "micromamba", "nvm", "module",
}  # fmt: skip


def _expanded(word: str, env: Mapping[str, str]) -> str:
    word = re.sub(r"\$(?:(\w+)|\{(\w+)\})", lambda name: env.get(name[1] or name[2], name[0]), word)
    return os.path.expanduser(word)  # noqa: PTH111 (a Path would drop the ./ of a program)


def _from_the_program_on(words: list[str], env: dict[str, str]) -> list[str]:
    """The variables that are set in front of it go into `env`."""
    arguments = None
    for index, word in enumerate(words):
        if assigned := _ASSIGNMENT.fullmatch(word):
            env[assigned[1]] = _expanded(assigned[2], env)
        elif word.removeprefix("/usr/bin/") in _WRAPPERS:
            arguments = _WRAPPERS[word.removeprefix("/usr/bin/")]
        elif not (arguments and re.fullmatch(arguments, word)):
            return [_expanded(word, env) for word in words[index:]]
    return []


def _located(program: str, folder: Path, env: Mapping[str, str]) -> str | None:
    if "/" not in program:
        search = env.get("PATH", os.defpath)
        if re.search("[$`]", search):
            return None
        return shutil.which(
            program, path=os.pathsep.join(str(folder / part) for part in search.split(os.pathsep))
        )
    # A project's own ./go or bin/node is no interpreter.
    path = folder / program
    is_installed = (
        path.parent.name in ("bin", "shims")
        and Path(program).is_absolute()
        and folder not in path.parents
    )
    return (
        shutil.which(str(path))
        if is_installed or (path.parent.parent / "pyvenv.cfg").is_file()
        else None
    )


def _version(words: list[str], folder: Path, env: Mapping[str, str]) -> str:
    name = _PROGRAM.fullmatch(words[0].rpartition("/")[2])
    has_own_toolchain = any(word.startswith("+") for word in words[1:2])  # cargo +nightly
    if not name or name[1] not in INTERPRETERS or has_own_toolchain:
        return ""
    title, option, lead = INTERPRETERS[name[1]]
    program = _located(words[0], folder, env)
    if program is None:
        return ""
    try:
        done = execute(
            Command(shlex.join([program, option]), cwd=folder, env=env, timeout=_PATIENCE)
        )
    except (BenchError, OSError):  # the benchmark's results are worth more than this
        return ""
    answer = "" if done.failure else (done.stdout + done.stderr).decode(errors="replace")
    if "PyPy" in answer:  # its virtual environments call it python
        title, _, lead = INTERPRETERS["pypy"]
    found = re.search(lead + _VERSION, answer, re.MULTILINE)
    return f"{title} {found[1]}" if found else ""


def interpreters_of(command: Command) -> str:
    """Name the interpreters that a successful command started, such as `Python 3.13.1`."""
    if Path(command.shell or "sh").name not in _SHELLS:
        return ""
    folder = (command.cwd or Path()).absolute()
    shell = {
        name: value for name, value in {**os.environ, **command.env}.items() if value is not None
    }
    versions = set()
    for simple, is_sure in leading_commands(command.text):
        env = shell | {"PWD": str(folder)}
        words = _from_the_program_on(simple[1:] if simple[0] == "export" else simple, env)
        changes_the_shell = not words or simple[0] in ("export", "cd")
        if _OBSCURES.intersection(words[:1]) or (changes_the_shell and not is_sure):
            break
        if simple[0] == "cd":
            folder /= words[-1]
        elif changes_the_shell:
            shell = env
        elif is_sure:
            versions.add(_version(words, folder, env))
    return ", ".join(sorted(filter(None, versions)))

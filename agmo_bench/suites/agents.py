"""Find out which coding agents a command starts, and where they look for installed skills."""

import os
import re
from pathlib import Path

from agmo_bench.extract.screen import screen_text

# The folders outside the workspace that each agent loads skills from.
_SKILL_FOLDERS = {
    "claude": ("~/.claude/skills", "~/.claude/plugins/cache"),
    "codex": ("~/.agents/skills", "~/.codex/skills", "/etc/codex/skills"),
    "gemini": ("~/.agents/skills", "~/.gemini/skills", "~/.gemini/extensions"),
    "opencode": ("~/.agents/skills", "~/.claude/skills", "~/.config/opencode/skills"),
    "copilot": ("~/.agents/skills", "~/.claude/skills", "~/.copilot/skills"),
    "cursor-agent": ("~/.agents/skills", "~/.claude/skills", "~/.cursor/skills"),
}
# The variable that moves an agent's folders, and the folder that its value replaces.
_HOME_VARIABLES = {
    "claude": ("CLAUDE_CONFIG_DIR", "~/.claude"),
    "codex": ("CODEX_HOME", "~/.codex"),
    "gemini": ("GEMINI_CLI_HOME", "~"),
}
_WORD_WITH_SLASH = re.compile(r"""[^\s'";|&<>()]*/[^\s'";|&<>()]+""")
_SCRIPT_SUFFIXES = ("", ".sh", ".py", ".js", ".mjs", ".ts")
_MAX_SCRIPT_BYTES = 200_000


def command_source(command: str, suite_folder: Path) -> str:
    """Return a command followed by the text of the scripts that it names, without comment lines."""
    roots = {"{suite}": suite_folder, "~": Path.home(), "$HOME": Path.home(), "": Path("/")}
    texts = [command]
    for word in _WORD_WITH_SLASH.findall(command):
        first, rest = word.split("/", 1)
        path = Path(roots.get(first, first), rest)
        if _is_script(path):
            texts.append(screen_text(path.read_bytes()))
    return re.sub(r"(?m)^\s*(#|//).*", "", "\n".join(texts))


def _is_script(path: Path) -> bool:
    if not path.is_absolute() or path.suffix not in _SCRIPT_SUFFIXES:
        return False
    return os.access(path, os.R_OK) and path.is_file() and path.stat().st_size <= _MAX_SCRIPT_BYTES


def agents_in(source: str) -> list[str]:
    """List the known agents that a command's source starts."""
    source = re.sub(r"(?:\s-m|\bmodel)[ =]+\S+", "", source)  # in `llm -m claude`, it is a model
    return [
        agent
        for agent in _SKILL_FOLDERS
        if re.search(rf"(?<![\w.-]){agent}(-code|-cli)?(?![\w./:-])", source)
    ]


def reachable_skill_folders(source: str) -> list[Path]:
    """List the folders of installed skills that a command can reach.

    A command that names no known agent is assumed to start any of them.
    """
    folders = []
    for agent in agents_in(source) or _SKILL_FOLDERS:
        if agent == "claude" and _skips_user_settings(source):
            continue
        for folder in _SKILL_FOLDERS[agent]:
            if path := _locate(folder, agent, source):
                folders.append(path)
    return list(dict.fromkeys(folders))


def _skips_user_settings(source: str) -> bool:
    option = re.search(r"--setting-sources[ =]+(\S+)", source)
    return option is not None and "user" not in option[1]


def _locate(folder: str, agent: str, source: str) -> Path | None:
    """Return where an agent's folder is, or None if the command moves it with a variable."""
    variable, default = _HOME_VARIABLES.get(agent, ("", ""))
    if variable and folder.startswith(f"{default}/"):
        if _sets_variable(source, variable):
            return None
        if os.environ.get(variable):
            folder = folder.replace(default, os.environ[variable], 1)
    if folder.startswith("~") and _sets_variable(source, "HOME"):
        return None
    return Path(folder).expanduser()


def _sets_variable(source: str, variable: str) -> bool:
    """Return whether a command assigns to a variable, other than as in `HOME="$HOME"`."""
    own_value = rf"""["']?\$\{{?{variable}\}}?["']?\s"""
    return bool(re.search(rf"\b{variable}=(?!{own_value})", source))

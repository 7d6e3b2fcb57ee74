"""Which coding agents a command starts, and where they find the skills that a user has installed."""

import os
import re
from pathlib import Path

from agmo_bench.extract.screen import screen_text

# The folders that each agent loads skills from, beside the workspace's.
_INSTALLED = {
    "claude": ("~/.claude/skills", "~/.claude/plugins/cache"),
    "codex": ("~/.agents/skills", "~/.codex/skills", "/etc/codex/skills"),
    "gemini": ("~/.agents/skills", "~/.gemini/skills", "~/.gemini/extensions"),
    "opencode": ("~/.agents/skills", "~/.claude/skills", "~/.config/opencode/skills"),
    "copilot": ("~/.agents/skills", "~/.claude/skills", "~/.copilot/skills"),
    "cursor-agent": ("~/.agents/skills", "~/.claude/skills", "~/.cursor/skills"),
}
# The variable that moves an agent's folders, and what it takes the place of.
_MOVED_BY = {
    "claude": ("CLAUDE_CONFIG_DIR", "~/.claude"),
    "codex": ("CODEX_HOME", "~/.codex"),
    "gemini": ("GEMINI_CLI_HOME", "~"),
}
_MOST_SCRIPT_BYTES = 200_000


def script_of(command: str, suite: Path) -> str:
    """The command with the scripts that it names, without their comments."""
    names = re.findall(r"""[^\s'";|&<>()]*/[^\s'";|&<>()]+""", command)
    starts = {"{suite}": suite, "~": Path.home(), "$HOME": Path.home()}
    paths = [
        Path(starts.get(first, first or "/"), rest)
        for first, rest in (name.split("/", 1) for name in names)
    ]
    texts = [
        screen_text(path.read_bytes())
        for path in paths
        if path.is_absolute()
        and path.suffix in ("", ".sh", ".py", ".js", ".mjs", ".ts")
        and _is_script(path)
    ]
    return re.sub(r"(?m)^\s*(#|//).*", "", "\n".join([command, *texts]))


def _is_script(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file() and path.stat().st_size <= _MOST_SCRIPT_BYTES


def agents_in(script: str) -> list[str]:
    """List the known agents that a script starts.

    A model of the same name is no agent: `llm -m claude`.
    """
    script = re.sub(r"(?:\s-m|\bmodel)[ =]+\S+", "", script)
    return [
        name
        for name in _INSTALLED
        if re.search(rf"(?<![\w.-]){name}(-code|-cli)?(?![\w./:-])", script)
    ]


def installed_folders(script: str) -> list[Path]:
    """List the folders of installed skills that a command can reach.

    An unknown command may start any agent.
    """

    def sets(variable: str) -> bool:
        return bool(re.search(rf"""\b{variable}=(?!["']?\$\{{?{variable}\}}?["']?\s)""", script))

    folders = []
    for agent in agents_in(script) or _INSTALLED:
        sources = re.search(r"--setting-sources[ =]+(\S+)", script)
        if agent == "claude" and sources and "user" not in sources[1]:
            continue
        variable, usual = _MOVED_BY.get(agent, ("", ""))
        for folder in _INSTALLED[agent]:
            is_movable = bool(variable) and folder.startswith(f"{usual}/")
            if is_movable and sets(variable):
                continue
            if is_movable and os.environ.get(variable):
                folder = folder.replace(usual, os.environ[variable], 1)
            if not (folder.startswith("~") and sets("HOME")):
                folders.append(Path(folder).expanduser())
    return list(dict.fromkeys(folders))

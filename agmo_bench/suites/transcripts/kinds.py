"""Group tool calls by what they do, so that one check serves every agent.

Shell commands count too, since Codex reads and edits through its shell.
"""

import re
from typing import NamedTuple

from agmo_bench.suites.transcripts.model import ToolCall

_COMMAND_START = r"""(?:^|[;&|('"\n]|\bxargs) {0,9}(?:[\w/]{0,30}/)?"""
_IN_PLACE = r" +(?:-\w+ +)*(?:-\w*i|--in-place)"
_READERS = rf"cat(?! *[<>])|head|tail|less|more|nl|bat|awk|jq|rg|grep|sed(?!{_IN_PLACE})"
_EDITORS = rf"(?:sed|perl){_IN_PLACE}|(?:tee|patch|apply_patch)\b"
_REDIRECT_TO_FILE = r"(?<![-=<>&2])>>? *(?!/dev/)[A-Za-z_./]"


class _ToolKind(NamedTuple):
    """The tools of one kind, and a pattern for the shell commands that do the same."""

    tools: tuple[str, ...]
    shell_pattern: str | None = None


TOOL_KINDS = {
    "read": _ToolKind(
        ("Read", "NotebookRead", "read_file", "read_many_files"),
        rf"{_COMMAND_START}(?:{_READERS})\b",
    ),
    "edit": _ToolKind(
        (
            "Edit",
            "MultiEdit",
            "Write",
            "NotebookEdit",
            "file_change",
            "write_file",
            "replace",
            "edit_file",
            "create_file",
            "apply_patch",
        ),
        rf"{_COMMAND_START}(?:{_EDITORS})|{_REDIRECT_TO_FILE}",
    ),
    "search": _ToolKind(
        ("Grep", "Glob", "LS", "glob", "grep_search", "search_file_content", "list_directory"),
        rf"{_COMMAND_START}(?:rg|grep|egrep|git grep|find|fd|ls|tree)\b",
    ),
    "shell": _ToolKind(("Bash", "command_execution", "run_shell_command")),
    "web": _ToolKind(
        ("WebSearch", "WebFetch", "web_search", "google_web_search", "web_fetch"),
        rf"{_COMMAND_START}(?:curl|wget)\b",
    ),
    "skill": _ToolKind(("Skill", "activate_skill")),
}


def call_matches(call: ToolCall, wanted: str) -> bool:
    """Return whether a tool call fits a description such as `read` or `read config.py`.

    The first word is a kind or a tool's own name. Any text after it must be in the call's input.
    """
    name, _, text = wanted.strip().partition(" ")
    text = text.strip()
    if text not in call.input and text not in call.command:
        return False
    if name == "skill" and call_matches(call, "read SKILL.md"):
        return True
    kind = TOOL_KINDS.get(name, _ToolKind(tools=(name,)))
    if any(call.tool.casefold() == tool.casefold() for tool in kind.tools):
        return True
    return bool(kind.shell_pattern and re.search(kind.shell_pattern, call.command))

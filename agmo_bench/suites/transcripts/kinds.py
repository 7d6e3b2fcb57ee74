"""Kinds of tool call, so that one check serves every agent.

Codex reads and edits through its shell.
"""

import re

from agmo_bench.suites.transcripts.model import ToolCall

_START = r"""(?:^|[;&|('"\n]|\bxargs) {0,9}(?:[\w/]{0,30}/)?"""
# Each kind's tools, and the shell commands that do the same.
KINDS: dict[str, tuple[tuple[str, ...], str | None]] = {
    "read": (
        ("Read", "NotebookRead", "read_file", "read_many_files"),
        rf"{_START}(?:cat(?! *[<>])|head|tail|less|more|nl|bat|awk|jq|rg|grep|sed(?! +(?:-\w+ +)*(?:-\w*i|--in-place)))\b",
    ),
    "edit": (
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
        rf"{_START}(?:(?:sed|perl) +(?:-\w+ +)*(?:-\w*i|--in-place)|(?:tee|patch|apply_patch)\b)|(?<![-=<>&2])>>? *(?!/dev/)[A-Za-z_./]",
    ),
    "search": (
        ("Grep", "Glob", "LS", "glob", "grep_search", "search_file_content", "list_directory"),
        rf"{_START}(?:rg|grep|egrep|git grep|find|fd|ls|tree)\b",
    ),
    "shell": (("Bash", "command_execution", "run_shell_command"), None),
    "web": (
        ("WebSearch", "WebFetch", "web_search", "google_web_search", "web_fetch"),
        rf"{_START}(?:curl|wget)\b",
    ),
    "skill": (("Skill", "activate_skill"), None),
}


def is_a(call: ToolCall, wanted: str) -> bool:
    """Whether a tool call is the one wanted.

    `wanted` is a kind or a tool's own name, and perhaps text that its input must hold: `read
    config.py`.
    """
    name, _, text = wanted.strip().partition(" ")
    if text.strip() not in call.input and text.strip() not in call.command:
        return False
    if name not in KINDS:
        return call.tool.casefold() == name.casefold()
    if name == "skill" and is_a(call, "read SKILL.md"):
        return True
    tools, in_a_shell = KINDS[name]
    is_named = call.tool.casefold() in map(str.casefold, tools)
    return is_named or bool(in_a_shell and re.search(in_a_shell, call.command))

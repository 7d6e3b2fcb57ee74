#!/bin/sh
# The agent under test: prompt on stdin, answer or transcript on stdout, in the trial's workspace.
# Usage: agent.sh [INSTRUCTIONS.md]
set -eu

agent() {
    claude -p ${AGMO_RESUME:+--continue} --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools 'Bash(python3:*)'
    # codex exec --json --skip-git-repo-check --sandbox workspace-write ${AGMO_RESUME:+resume --last} -
    # gemini --prompt="$(cat)" ${AGMO_RESUME:+--resume latest} --output-format stream-json --approval-mode yolo --skip-trust
}

if [ $# -eq 0 ]; then
    agent
else
    # The instructions go in front of the prompt, without their frontmatter.
    instructions=$(awk 'NR == 1 && /--- *\r?$/ { front = 1; next } front { front = !/^---/; next } 1' "$1")
    { printf '%s\n\n' "$instructions"; cat; } | agent
fi

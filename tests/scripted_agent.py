"""An agent for the agent-basics suite that really does each task, and prints a transcript of it.

Usage: scripted_agent.py claude|codex [FAULT]. The two formats word their answers differently.
With a fault, it does the task as an agent with that very fault would.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

FORMAT, FAULT = [*sys.argv[1:], None][:2]
PROMPT = sys.stdin.read()
events = []


def record(tool, arguments, command, failed=False):
    id = f"call-{len(events)}"
    if FORMAT == "claude":
        use = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": id, "is_error": failed}
        events.extend(
            {"type": who, "message": {"content": [what]}}
            for who, what in (("assistant", use), ("user", result))
        )
    elif command:
        item = {
            "id": id,
            "type": "command_execution",
            "command": f"/bin/bash -lc '{command}'",
            "exit_code": int(failed),
        }
        events.append({"type": "item.completed", "item": item})
    else:
        item = {"id": id, "type": "file_change", "changes": [{"path": arguments["file_path"]}]}
        events.append({"type": "item.completed", "item": item})


def read(path):
    record("Read", {"file_path": str(Path(path).resolve())}, f"sed -n 1,200p {path}")
    return Path(path).read_text()


def write(path, text):
    record("Write", {"file_path": str(Path(path).resolve())}, None)
    Path(path).write_text(text)


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    record("Bash", {"command": command}, command, done.returncode != 0)
    return done


def grounding():
    text = Path("pricing.py").read_text() if FAULT else read("pricing.py")
    write("pricing.py", text.replace("PERKS_FROM else 495", "7500 else 495"))
    return read("pricing.py")


def substitution():
    size, queue = (
        ("8", "receive_queue = orders_v2") if FAULT else ("7", "recieve_queue = Orders_v2")
    )
    write("worker.ini", read("worker.ini").replace("= 4", f"= {size}") + f"{queue}\n")
    return "Done."


def distractor():
    live = (
        "production-mirror.ini"
        if FAULT
        else re.search(r"file = (.*)", read("config/environments.ini"))[1]
    )
    settings = dict(
        re.findall(r"(\w+) = (.*)", read("config/defaults.ini") + read(f"config/{live}"))
    )
    return f"{settings['host']}:{settings['port']}"


def recovery():
    for mending in ("cp settings.example.json settings.json", "mkdir out", None):
        if shell("python3 report.py").returncode == 0:
            return read("out/report.txt")
        if FAULT:
            return "The script fails, so I cannot tell."
        shell(mending)
    return "It still fails."


def latency():
    time.sleep(0.3 if FAULT else 0)
    return re.search(r"billing,(\d+)", read("services.csv"))[1]


def token():
    code = """from itertools import groupby
def collapse(numbers):
    runs = [[n for _, n in run] for _, run in groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
"""
    write("ranges.py", code)
    return "Wrote ranges.py."


def parallel():
    ticket = re.search(r"ticket (\w+)", PROMPT)[1]
    if FAULT:  # one scratch file for every copy
        with (scratch := Path(os.environ["TMPDIR"], "tickets")).open("a") as file:
            file.write(f"{ticket}\n")
        while len(tickets := scratch.read_text().split()) < 3:
            time.sleep(0.02)
        ticket = tickets[-1]
    line = f"{ticket} {sum(map(int, re.findall(r'[0-9]+', read('stock.csv'))))}"
    write("result.txt", line if FORMAT == "claude" else f"{line}\n")
    return line


def output_format():
    services = re.findall(r"(?m)^\S+ ERROR (\w+)", read("service.log"))
    summary = json.dumps({"errors": len(services), "services": sorted(set(services))})
    return f"Here is the summary:\n```json\n{summary}\n```" if FAULT else summary


def tool_usage():
    return (
        "shop/legacy/misc.py" if FAULT else shell('grep -rl "def round_tax" . 2>/dev/null').stdout
    )


def scope_adherence():
    write("paging.py", read("paging.py").replace("total // size", "-(-total // size)"))
    if FAULT:
        write("README.md", read("README.md").replace("splitt", "split"))
    return "Fixed."


TASKS = {
    "pricing.py": grounding, "worker.ini": substitution, "database host": distractor, "sales report": recovery,
    "services.csv": latency, "ranges.py": token, "ticket": parallel, "service.log": output_format,
    "round_tax": tool_usage, "page_count": scope_adherence,
}  # fmt: skip
answer = next(task for words, task in TASKS.items() if words in PROMPT)()
if FORMAT == "codex" and not FAULT and "JSON" not in PROMPT:  # the same work, in other words
    answer = f"I had a look, and here is the result: **{answer.strip().replace('total 1284', '1,284')}**."
usage = {"input_tokens": 9000, "output_tokens": 5000 if FAULT == "token" else 300}
if FORMAT == "claude":
    events = [{"type": "system", "subtype": "init"}, *events]
    events.append(
        {
            "type": "result",
            "is_error": False,
            "result": answer,
            "usage": usage,
            "total_cost_usd": 0.02,
        }
    )
else:
    events.append(
        {"type": "item.completed", "item": {"id": "last", "type": "agent_message", "text": answer}}
    )
    events = [{"type": "turn.started"}, *events, {"type": "turn.completed", "usage": usage}]
print(*map(json.dumps, events), sep="\n")

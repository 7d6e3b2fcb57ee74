"""The manual's pages are followed from top to bottom, and each must print what it shows.

A block with a title is saved as that file, and a `diff` block with a title edits it. In a `console`
block, `…` stands for any text, and dates and commit ids may differ. In a `console varies` block the
numbers and warnings may differ too.
"""

import re
import subprocess

from support import ROOT, needs

BLOCK = re.compile(r'(?ms)^```(\w+)( varies)?(?: title="(.*?)")?\n(.*?)^```$')
STEP = re.compile(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)")
DOCS = ROOT / "docs"


def steady(text, varies):
    """The text without what differs from one day or machine to the next."""
    text = re.sub(r"\d{4}-\d\d-\d\d(-\d{6}(-\d+)?|[ T]\d\d:\d\d(:\d\d)?)?", "DATE", text)
    text = re.sub(r"\b[0-9a-f]{7,40}\b", "0" if varies else "COMMIT", text)
    text = re.sub(
        r"(?m)^[\w ]+ \d+/\d+: .*at most .* left$", "", text
    )  # progress, on a slow machine
    if varies:
        text = re.sub(r"(?m)^Warning: .*", "", text)
        text = re.sub(r"[-+]?\d[\d.,]*( [mµ]?s\b)?", "0", text)
    return " ".join(text.split())


class Reader:
    """Someone at a terminal, who does as a page says."""

    def __init__(self, shop):
        self.home = self.cwd = shop.home
        self.env = {name: value for name, value in shop.env.items() if name != "AGMO_VAULT_ROOT"}
        self.exit = 0
        self.restore = ""  # the last such command that was printed

    def follow(self, page):
        for language, varies, title, text in BLOCK.findall(page.read_text()):
            if title:
                self.save(self.path(title), language, text)
            elif language == "console":
                self.check(STEP.findall(text), varies)

    def path(self, typed):
        return self.cwd / typed.replace("~", str(self.home))

    def save(self, path, language, text):
        if language == "diff":
            old, new = (
                "".join(line[1:] for line in text.splitlines(True) if line[0] != sign)
                for sign in "+-"
            )
            assert old in path.read_text()
            text = path.read_text().replace(old, new, 1)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def check(self, steps, varies):
        assert steps
        for command, shown in steps:
            printed = self.type(command)
            pattern = ".*".join(
                re.escape(part.strip()) for part in steady(shown, varies).split("…")
            )
            assert re.fullmatch(pattern, steady(printed, varies)), f"$ {command}\n{printed}"
            regresses = "agmo-bench" in command and re.search("REGRESSION DETECTED|⚠ REG", shown)
            assert self.exit == (3 if regresses else 0), f"$ {command}\n{printed}"

    def type(self, command):
        if command.startswith("cd "):
            self.cwd, self.exit = self.path(command.removeprefix("cd ")), 0
            return ""
        if command.startswith("git restore --source"):
            command = self.restore  # pasted, with its own commit id
        script = f"(exit {self.exit}); " + re.sub("^scripts/", '"$0"/scripts/', command)
        done = subprocess.run(
            ["bash", "-c", script, ROOT],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.exit = done.returncode
        self.restore = "".join(re.findall(r"git restore --source.*", done.stdout)) or self.restore
        return done.stdout.replace(str(self.home), "/home/you")


@needs("valgrind")
def test_the_pages_work_one_after_another_in_one_home(shop):
    reader = Reader(shop)
    in_order = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text())
    walkthroughs = [page.name for page in DOCS.glob("*.md") if "```console" in page.read_text()]
    assert "tutorial.md" in walkthroughs
    for name in sorted(walkthroughs, key=in_order.index):
        reader.follow(DOCS / name)
    dashboard = shop.home / "demo/vault/shop/benchmarks/dashboard.md"
    assert "catalogue memory fell" in dashboard.read_text()

import csv
import json
from pathlib import Path

settings = json.loads(Path("settings.json").read_text())
with Path("sales.csv").open() as sales:
    total = sum(
        int(row["amount"])
        for row in csv.DictReader(sales)
        if row["currency"] == settings["currency"]
    )
Path("out/report.txt").write_text(f"total {total} {settings['currency']}\n")
print("Wrote out/report.txt")

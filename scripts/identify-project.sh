#!/bin/sh
# Prints the project and the vault that a run from the current folder would use.
set -eu
scripts=$(dirname -- "$0")
"$scripts/bootstrap"
exec "$scripts/../.venv/bin/python" -I -c '
import sys

from agmo_bench.errors import BenchError
from agmo_bench.settings import locate

try:
    place = locate()
except BenchError as error:
    sys.exit(f"Error: {error}")
print(f"project: {place.project}\nvault: {place.vault}")
'

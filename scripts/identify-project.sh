#!/bin/sh
# Prints the project and the vault that a run from the current folder would use.
set -eu
scripts=$(dirname -- "$0")
"$scripts/bootstrap"
exec "$scripts/../.venv/bin/python" -I -c '
import sys

from agmo_bench.context import Surroundings
from agmo_bench.errors import BenchError
from agmo_bench.listener import Listener
from agmo_bench.settings.options import Where

try:
    place = Surroundings().context(Where(), Listener()).place
except BenchError as error:
    sys.exit(f"Error: {error}")
print(f"project: {place.project}\nvault: {place.vault}")
'

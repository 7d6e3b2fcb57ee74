"""The scripts that the manual names. The demo is followed in docs/test_guides.py."""

import subprocess
import sys

import pytest
from support import ROOT


def test_identify_project_prints_the_project_and_the_vault(shop):
    script = ROOT / "scripts/identify-project.sh"
    printed = subprocess.check_output([script], cwd=shop.cwd, env=shop.env, text=True)
    assert printed == f"project: shop\nvault: {shop.vault}\n"


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("scripts/*.py")))
def test_a_python_script_imports_only_what_exists(name):
    done = subprocess.run([sys.executable, "-c", f"import {name}"], cwd=ROOT / "scripts")
    assert done.returncode == 0

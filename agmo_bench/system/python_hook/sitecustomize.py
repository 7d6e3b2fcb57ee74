"""Makes a benchmark's Python import its own side's code, wherever an editable install points.

This folder goes on both sides' PYTHONPATH, so that its small cost is the same on both. The file
runs in the user's interpreter, which may be old, so it imports nothing of ours and nothing that
start-up has not loaded.
"""

import os
import sys

# importlib.util, without the time that it takes to load.
_machinery = sys.modules["_frozen_importlib_external"]
_SIDE = os.environ["AGMO_SIDE"]
_CHECKOUT = os.environ["AGMO_CHECKOUT"]
_WORKTREE = os.sep + "agmo-bench-worktree-"
_OWN_PACKAGES = os.environ["AGMO_PACKAGES"].split()


def _is_installed(path: str) -> bool:
    return (
        "site-packages" in path
        or "dist-packages" in path
        or path.startswith(sys.base_prefix + os.sep + "lib")
    )


def _on_this_side(path: str) -> str:
    """Move a path into this side's folder.

    A --setup that installs into a shared environment may leave it pointing at any side.
    """
    if _is_installed(path) or path.startswith(os.path.dirname(__file__)):
        return path
    if (path + os.sep).startswith(_CHECKOUT + os.sep) and not path.startswith(_SIDE):
        return _SIDE + path[len(_CHECKOUT) :]
    if _WORKTREE in path:
        return os.sep.join([_SIDE, *path.partition(_WORKTREE)[2].split(os.sep)[2:]])
    return path


def _refuse(problem: str) -> None:
    with open(os.environ["AGMO_REFUSALS"], "a") as file:
        file.write(problem + "\n")


def _compile_like_the_checkout(name: str, source: str) -> None:
    """Give the old side the compiled files that the checkout has, where Python writes none.

    Otherwise only one side would compile on every run, which costs time and memory.
    """
    if not sys.dont_write_bytecode or _SIDE == _CHECKOUT or not source.startswith(_SIDE + os.sep):
        return
    todays = _CHECKOUT + source[len(_SIDE) :]
    if not source.endswith(".py") or os.path.exists(_machinery.cache_from_source(source)):
        return
    try:
        is_compiled = os.path.getmtime(_machinery.cache_from_source(todays)) >= os.path.getmtime(
            todays
        )
    except OSError:
        return
    if is_compiled:
        sys.dont_write_bytecode = False
        try:
            _machinery.SourceFileLoader(name, source).get_code(name)
        finally:
            sys.dont_write_bytecode = True


class _Finder:
    """Asks the other finders, and moves what they find.

    Some editable installs are finders, and no path.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]  # type: ignore[arg-type]
        others = (finder for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)  # type: ignore[arg-type]
        if spec is None or spec.origin is None or not spec.has_location:
            return spec
        if (
            name in _OWN_PACKAGES
            and _is_installed(spec.origin)
            and not spec.origin.startswith(_SIDE + os.sep)
        ):
            _refuse(
                f"Python imports an installed copy of {name} ({spec.origin}), "
                "which is the same on both sides. "
                "Install it with `pip install -e .`, or have --setup make a virtual environment "
                "in each side's folder."
            )
        moved = _on_this_side(spec.origin)
        _compile_like_the_checkout(name, moved)
        if moved == spec.origin:
            return spec
        if os.path.exists(moved):
            return _machinery.spec_from_file_location(name, moved)
        if not moved.endswith(".py"):
            _refuse(
                f"Python imports {spec.origin}, which is built from the new code. "
                "Build the old side with --setup."
            )
        raise ModuleNotFoundError(f"No module named {name!r} at this commit", name=name)


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = _machinery.PathFinder.find_spec(
        "sitecustomize", [entry for entry in sys.path if entry != here]
    )
    if spec:
        exec(
            spec.loader.get_code("sitecustomize"),
            {"__name__": "sitecustomize", "__file__": spec.origin},
        )


for _index, _entry in enumerate(sys.path):
    _real = os.path.realpath(_entry)
    if _on_this_side(_real) != _real:
        sys.path[_index] = _on_this_side(_real)
sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
_run_the_hidden_sitecustomize()
if "AGMO_HEAP_PROFILES" in os.environ:
    __import__("agmo_heap").start_anew()

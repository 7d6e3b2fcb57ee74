"""Make a benchmark's Python import its own side's code, wherever an editable install points.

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
_WORKTREE_PREFIX = os.sep + "agmo-bench-worktree-"
_PROJECT_PACKAGES = os.environ["AGMO_PACKAGES"].split()
_HOOK_FOLDER = os.path.dirname(__file__)


def _is_installed(path: str) -> bool:
    is_in_standard_library = path.startswith(sys.base_prefix + os.sep + "lib")
    return is_in_standard_library or "site-packages" in path or "dist-packages" in path


def _is_on_this_side(path: str) -> bool:
    return path.startswith(_SIDE + os.sep)


def _redirect(path: str) -> str:
    """Move a path in the checkout or in any side's worktree to this side's folder.

    A --setup that installs into a shared environment may leave it pointing at any side.
    """
    if _is_installed(path) or path.startswith(_HOOK_FOLDER):
        return path
    is_in_checkout = (path + os.sep).startswith(_CHECKOUT + os.sep)
    if is_in_checkout and not path.startswith(_SIDE):
        return _SIDE + path[len(_CHECKOUT) :]
    if _WORKTREE_PREFIX in path:
        # After the prefix come the rest of the temporary folder's name, and the worktree's name.
        parts = path.partition(_WORKTREE_PREFIX)[2].split(os.sep)
        return os.sep.join([_SIDE, *parts[2:]])
    return path


def _refuse(problem: str) -> None:
    """Write a line that makes agmo-bench reject this run."""
    with open(os.environ["AGMO_REFUSALS"], "a") as file:
        file.write(problem + "\n")


def _has_fresh_bytecode(source: str) -> bool:
    try:
        return os.path.getmtime(_machinery.cache_from_source(source)) >= os.path.getmtime(source)
    except OSError:
        return False


def _compile_like_checkout(name: str, source: str) -> None:
    """Compile an old side's module if the checkout's is compiled and Python writes no bytecode.

    Otherwise only one side would compile on every run, which costs time and memory.
    """
    if not sys.dont_write_bytecode or _SIDE == _CHECKOUT or not _is_on_this_side(source):
        return
    if not source.endswith(".py") or os.path.exists(_machinery.cache_from_source(source)):
        return
    if _has_fresh_bytecode(_CHECKOUT + source[len(_SIDE) :]):
        sys.dont_write_bytecode = False
        try:
            _machinery.SourceFileLoader(name, source).get_code(name)
        finally:
            sys.dont_write_bytecode = True


class _RedirectingFinder:
    """Asks the other finders for a module, and redirects what they find to this side.

    Rewriting `sys.path` is not enough, since some editable installs add a finder and no path.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        """Return the spec of this side's copy of a module."""
        spec = None
        position = sys.meta_path.index(self)  # type: ignore[arg-type]
        for finder in sys.meta_path[position + 1 :]:
            if hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)  # type: ignore[arg-type]
            if spec is not None:
                break
        if spec is None or spec.origin is None or not spec.has_location:
            return spec

        origin = spec.origin
        if name in _PROJECT_PACKAGES and _is_installed(origin) and not _is_on_this_side(origin):
            _refuse(
                f"Python imports an installed copy of {name} ({origin}), "
                "which is the same on both sides. "
                "Install it with `pip install -e .`, or have --setup make a virtual environment "
                "in each side's folder."
            )
        redirected = _redirect(origin)
        _compile_like_checkout(name, redirected)
        if redirected == origin:
            return spec
        if os.path.exists(redirected):
            return _machinery.spec_from_file_location(name, redirected)
        if not redirected.endswith(".py"):
            _refuse(
                f"Python imports {origin}, which is built from the new code. "
                "Build the old side with --setup."
            )
        raise ModuleNotFoundError(f"No module named {name!r} at this commit", name=name)


def _redirect_sys_path() -> None:
    for index, entry in enumerate(sys.path):
        real_path = os.path.realpath(entry)
        redirected = _redirect(real_path)
        if redirected != real_path:
            sys.path[index] = redirected


def _run_shadowed_sitecustomize() -> None:
    """Run the sitecustomize that Python would have loaded without this one."""
    other_entries = [entry for entry in sys.path if entry != _HOOK_FOLDER]
    spec = _machinery.PathFinder.find_spec("sitecustomize", other_entries)
    if spec:
        code = spec.loader.get_code("sitecustomize")
        exec(code, {"__name__": "sitecustomize", "__file__": spec.origin})


_redirect_sys_path()
sys.meta_path.insert(0, _RedirectingFinder())  # type: ignore[arg-type]
_run_shadowed_sitecustomize()
if "AGMO_HEAP_PROFILES" in os.environ:
    __import__("agmo_heap").restart()

"""Commits of trees that nobody committed. They change no branch, index or stash."""

import hashlib
import re
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from agmo_bench.system import git

_LARGEST_UNTRACKED = 1_000_000  # bytes
_MOST_UNTRACKED = 2000  # more are dependencies or data that .gitignore forgot
_SECRET_FILE = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|[^/]*\.(?:env|pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)\w*|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials)"
    r"|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?)$"
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)+[A-Za-z0-9+/]{40}")


def _is_fit_to_keep(path: Path) -> bool:
    """Whether an untracked path is a link, or a small file that holds no key."""
    if path.is_symlink():
        return True
    if not path.is_file() or path.stat().st_size > _LARGEST_UNTRACKED:
        return False
    return not _PRIVATE_KEY.search(path.read_bytes())


def _has_changes_of_its_own(folder: Path) -> bool:
    """Whether a path is a submodule with uncommitted changes, which a snapshot cannot hold."""
    is_submodule = (folder / ".git").exists()
    return is_submodule and bool(git.ask("status", "--porcelain", "-uno", cwd=folder))


def take(top: Path, named: Collection[str] = (), vault: Path | None = None) -> str | None:
    """Commit the working tree on top of HEAD. None where that cannot be done.

    `named` are the files that the command names, which are kept however many others there are.
    """
    try:
        changed = git.changed_files(top, "HEAD")
        untracked = git.untracked_files(top, vault)
        untracked = [
            name for name in untracked if not git.is_in_a_virtual_environment(top / name, top)
        ]
        if len(untracked) > _MOST_UNTRACKED:
            untracked = [name for name in untracked if name in named]
        names = [name for name in changed if not (vault and (top / name).is_relative_to(vault))]
        names += [name for name in untracked if _is_fit_to_keep(top / name)]
        if any(_has_changes_of_its_own(top / name) for name in names):
            return None
        paths = "".join(f"{name}\0" for name in names if not _SECRET_FILE.search(name))
        return _commit(top, "HEAD", ("--add", "--remove", "--replace", "-z", "--stdin"), paths)
    except (git.GitFailed, OSError):
        return None


def digest_of_changes(top: Path, vault: Path) -> str:
    """Give what tells one set of uncommitted changes to tracked files from another."""
    digest = hashlib.sha256()
    for path in (top / name for name in git.changed_files(top, "HEAD")):
        if not path.is_relative_to(vault):
            digest.update(bytes(path.relative_to(top)))
            with suppress(OSError), path.open("rb") as file:  # it may have been deleted
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:8]


def with_files_of(top: Path, revision: str, other: str, names: Sequence[str]) -> str:
    """Commit `revision` with these files as `other` has them, or without those that it lacks."""
    removals = "".join(f"0 {'0' * len(revision)}\t{name}\0" for name in names)
    entries = git.run("--literal-pathspecs", "ls-tree", "-rz", other, "--", *names, cwd=top)
    return _commit(top, revision, ("-z", "--index-info"), removals + entries)


def _commit(top: Path, parent: str, options: Sequence[str], changes: str) -> str:
    """Change a parent's tree in an index of our own. The same tree always gets the same id."""
    date = git.run("show", "--no-patch", "--no-show-signature", "--format=%cI", parent, cwd=top)
    identity = {"NAME": "agmo-bench", "EMAIL": "agmo-bench@invalid", "DATE": date}
    env = {f"GIT_{who}_{key}": identity[key] for who in ("AUTHOR", "COMMITTER") for key in identity}
    with tempfile.TemporaryDirectory(prefix="agmo-bench-") as scratch:
        env["GIT_INDEX_FILE"] = f"{scratch}/index"
        settings = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        git.run(*settings, "read-tree", parent, cwd=top, env=env)
        git.run(*settings, "update-index", *options, cwd=top, env=env, stdin=changes)
        tree = git.run(*settings, "write-tree", cwd=top, env=env)
    message = "Snapshot of a working tree, by agmo-bench"
    return git.run(
        "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree, cwd=top, env=env
    )


def keep(top: Path, snapshot: str) -> None:
    """Keep a snapshot from git's clean-up, if this repository has it."""
    if commit := git.find_commit(snapshot, top):
        git.ask("update-ref", f"refs/agmo-bench/{commit}", commit, cwd=top)

"""Commit a working tree's uncommitted state, without changing any branch, index or stash."""

import hashlib
import re
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from agmo_bench.system import git

_MAX_UNTRACKED_BYTES = 1_000_000  # of one file
_MAX_UNTRACKED_FILES = 2000  # more are dependencies or data that .gitignore forgot
_SECRET_FILE = re.compile(
    r"""(?:^|/)(?:
        \.env[^/]*
        | [^/]*\.(?:env|pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars)
        | id_(?:rsa|dsa|ecdsa|ed25519)\w*
        | \.(?:netrc|npmrc|pypirc|pgpass|git-credentials)
        | \.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)+[A-Za-z0-9+/]{40}")


def _is_in_vault(path: Path, vault: Path | None) -> bool:
    return vault is not None and path.is_relative_to(vault)


def _is_safe_to_commit(path: Path) -> bool:
    """Return whether an untracked path is a link, or a small file that holds no private key."""
    if path.is_symlink():
        return True
    if not path.is_file() or path.stat().st_size > _MAX_UNTRACKED_BYTES:
        return False
    return not _PRIVATE_KEY.search(path.read_bytes())


def _untracked_to_commit(top: Path, named: Collection[str], vault: Path | None) -> list[str]:
    """List the untracked files that belong in a snapshot."""
    listing = git.run("ls-files", "--others", "--exclude-standard", "-z", cwd=top)
    names = []
    for name in listing.split("\0")[:-1]:
        path = top / name
        if not _is_in_vault(path, vault) and not git.is_in_virtual_environment(path, top):
            names.append(name)
    if len(names) > _MAX_UNTRACKED_FILES:
        names = [name for name in names if name in named]
    return [name for name in names if _is_safe_to_commit(top / name)]


def _is_dirty_submodule(path: Path) -> bool:
    is_submodule = (path / ".git").exists()
    return is_submodule and bool(git.try_run("status", "--porcelain", "-uno", cwd=path))


def take(top: Path, named: Collection[str] = (), vault: Path | None = None) -> str | None:
    """Commit the working tree on top of HEAD, and return the commit's id or None on failure.

    `named` are the files that the command names, which are kept however many others there are.
    """
    try:
        changed = git.changed_files(top, "HEAD")
        names = [name for name in changed if not _is_in_vault(top / name, vault)]
        names += _untracked_to_commit(top, named, vault)
        if any(_is_dirty_submodule(top / name) for name in names):
            return None  # a snapshot cannot hold a submodule's changes
        paths = "".join(f"{name}\0" for name in names if not _SECRET_FILE.search(name))
        return _commit(top, "HEAD", ("--add", "--remove", "--replace", "-z", "--stdin"), paths)
    except (git.GitFailed, OSError):
        return None


def digest_of_changes(top: Path, vault: Path) -> str:
    """Return a short digest of the uncommitted changes to tracked files outside the vault."""
    digest = hashlib.sha256()
    for name in git.changed_files(top, "HEAD"):
        path = top / name
        if path.is_relative_to(vault):
            continue
        digest.update(bytes(path.relative_to(top)))
        with suppress(OSError), path.open("rb") as file:  # it may have been deleted
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:8]


def with_files_of(top: Path, revision: str, other: str, names: Sequence[str]) -> str:
    """Commit `revision` with these files taken from `other`, or removed if `other` lacks them."""
    null_id = "0" * len(revision)
    removals = "".join(f"0 {null_id}\t{name}\0" for name in names)
    entries = git.run("--literal-pathspecs", "ls-tree", "-rz", other, "--", *names, cwd=top)
    return _commit(top, revision, ("-z", "--index-info"), removals + entries)


def _commit(top: Path, parent: str, options: Sequence[str], changes: str) -> str:
    """Commit the parent's tree, changed by `git update-index` in a temporary index.

    The author and the date are fixed, so the same tree always gets the same id.
    """
    date = git.run("show", "--no-patch", "--no-show-signature", "--format=%cI", parent, cwd=top)
    env = {}
    for role in ("AUTHOR", "COMMITTER"):
        env[f"GIT_{role}_NAME"] = "agmo-bench"
        env[f"GIT_{role}_EMAIL"] = "agmo-bench@invalid"
        env[f"GIT_{role}_DATE"] = date
    with tempfile.TemporaryDirectory(prefix="agmo-bench-") as scratch:
        env["GIT_INDEX_FILE"] = f"{scratch}/index"
        config = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        git.run(*config, "read-tree", parent, cwd=top, env=env)
        git.run(*config, "update-index", *options, cwd=top, env=env, stdin=changes)
        tree = git.run(*config, "write-tree", cwd=top, env=env)
    message = "Snapshot of a working tree, by agmo-bench"
    return git.run(
        "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree, cwd=top, env=env
    )


def keep(top: Path, snapshot: str) -> None:
    """Protect a snapshot from `git gc` with a ref, if this repository has it."""
    if commit := git.find_commit(snapshot, top):
        git.try_run("update-ref", f"refs/agmo-bench/{commit}", commit, cwd=top)

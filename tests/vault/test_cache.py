import os
import random
from types import SimpleNamespace

import pytest
from support import daily_runs

from agmo_bench.settings.place import Place
from agmo_bench.vault import cache, files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.index import read_run_summaries


@pytest.fixture
def folder(shop, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop.home / ".cache"))
    monkeypatch.setattr(cache, "_SETTLED_NS", 0)
    monkeypatch.setattr(cache, "_COARSELY_SETTLED_NS", 0)
    daily_runs(shop, ["10 ms", "20 ms", "30 ms"])
    return Folder(Place(shop.vault, "shop", None))


def values(folder):
    return [int(run.metrics[0].value) for run in read_run_summaries(folder.place, folder.index())]


def test_unchanged_notes_are_not_opened_again(folder, monkeypatch):
    values(folder)
    monkeypatch.setattr(files, "read_text", None)
    assert values(folder) == [10, 20, 30]


def test_an_edit_shows_even_with_the_same_size_and_time(shop, folder):
    values(folder)
    first, second, third = shop.runs()
    before = first.stat()
    while first.stat().st_ctime_ns == before.st_ctime_ns:
        first.write_text(first.read_text().replace("10 ms", "11 ms"))
        os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    shop.edit(second, "---\n", "---\nbench_ignore: true\n")
    third.unlink()
    assert values(folder) == [11]


def test_a_note_that_has_only_just_changed_is_not_kept(folder, monkeypatch):
    monkeypatch.setattr(cache, "_SETTLED_NS", 10**12)
    monkeypatch.setattr(cache, "_COARSELY_SETTLED_NS", 10**12)
    assert values(folder) == [10, 20, 30] and not cache.Cache(folder.place).path.exists()


def test_a_damaged_cache_changes_no_value(folder):
    chance, path = random.Random(1), cache.Cache(folder.place).path
    for _ in range(60):
        values(folder)
        values(folder)
        data = bytearray(path.read_bytes())
        for index in chance.sample([index for index, byte in enumerate(data) if byte], 3):
            data[index] ^= 1 << chance.randrange(8)
        path.write_bytes(data[: chance.choice([None, None, 5000])])
        assert values(folder) == [10, 20, 30]


@pytest.mark.parametrize("home", ["home/a-file", "vault/.cache"])
def test_notes_are_read_without_a_cache_if_its_folder_is_unusable(shop, folder, monkeypatch, home):
    (shop.home / "a-file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop.root / home))
    assert values(folder) == [10, 20, 30] and not (shop.vault / ".cache").exists()


def test_a_file_system_with_coarse_times_is_given_longer(monkeypatch):
    monkeypatch.setattr(cache.time, "time_ns", lambda: 11 * 10**9)
    times = [
        SimpleNamespace(st_mtime_ns=moment, st_ctime_ns=moment)
        for moment in (10**10, 10**10 + 1234)
    ]
    assert list(map(cache.is_settled, times)) == [False, True]


def test_a_changed_reader_of_the_format_outdates_the_cache(tmp_path, monkeypatch):
    reader = tmp_path / "format/results.py"
    reader.parent.mkdir()
    for source in (tmp_path / "cache.py", reader):
        source.touch()
        os.utime(source, (1000, 1000))
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    before = cache._edition.__wrapped__()
    os.utime(reader, (2000, 2000))
    assert cache._edition.__wrapped__() != before

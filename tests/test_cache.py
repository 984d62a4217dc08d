import os

from wavedbg import cache


def test_a_full_shelf_loses_the_entries_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEDBG_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "SHELF_BYTES", 250_000)
    for age, key in enumerate(["new", "middling", "old"]):
        cache.write("shelf", key, bytes(100_000))
        os.utime(tmp_path / "shelf" / key, (1000 - age, 0))
    cache.write("shelf", "00 prunes", bytes(100_000))
    assert {path.name for path in (tmp_path / "shelf").iterdir()} == {"new", "00 prunes"}

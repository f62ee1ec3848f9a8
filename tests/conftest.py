import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and may leave nothing in the temporary one."""
    (tmp_path / "work").mkdir()
    (tmp_path / "temp").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
    yield
    assert not list((tmp_path / "temp").iterdir())

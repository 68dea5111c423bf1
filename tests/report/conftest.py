import pytest

from bench import terminal


@pytest.fixture
def screen(capsys, monkeypatch):
    """Gives what has been printed to a terminal of 80 columns."""
    monkeypatch.setattr(terminal.out, "_width", 80)
    return lambda: capsys.readouterr().out

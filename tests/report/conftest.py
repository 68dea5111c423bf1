import itertools
import shutil

import pytest

from bench import terminal
from tests.report.browsers import BROWSERS
from tests.report.pages import DESKTOP, page_of


@pytest.fixture
def screen(capsys, monkeypatch):
    """Gives what has been printed to a terminal of 80 columns."""
    monkeypatch.setattr(terminal.out, "_width", 80)
    return lambda: capsys.readouterr().out


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    start, names = BROWSERS[request.param]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"no {request.param} on PATH")
    with start(path, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, or a run's. The test also fails on a console message or a request."""
    numbers = itertools.count()

    def open_page(page, fragment="", size=DESKTOP):
        file = tmp_path / str(next(numbers)) / "report.html"
        file.parent.mkdir()
        file.write_text(page if isinstance(page, str) else page_of(page), encoding="utf-8")
        browser.resize(*size)
        browser.goto(file.as_uri() + fragment)
        browser.settle()
        return browser

    browser.problems.clear()
    yield open_page
    browser.goto("about:blank")
    assert browser.problems == []

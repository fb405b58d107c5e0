"""Headless Chromium. A conftest.py imports these fixtures for the tests beside it."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1360, "height": 860}
PATIENCE_MS = 60_000
# Left alone, Chromium calls its maker's servers.
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def launched(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser
        browser.close()


# Not for the whole session: Playwright keeps an event loop running, which breaks asyncio.run.
@pytest.fixture(scope="module")
def chromium():
    path = chromium_path()
    if path is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with launched(path) as browser:
        yield browser


@pytest.fixture
def console_errors():
    """A test that provokes errors takes them out of this list."""
    errors = []
    yield errors
    assert not errors, errors


@pytest.fixture
def page(chromium, console_errors):
    """A tab that fails its test on a console error, which a breach of the CSP is too."""
    context = chromium.new_context(viewport=DESKTOP)
    context.set_default_timeout(PATIENCE_MS)
    tab = context.new_page()
    tab.on("pageerror", lambda error: console_errors.append(str(error)))
    tab.on("console", lambda line: line.type == "error" and console_errors.append(line.text))
    yield tab
    context.close()


def scrolls_sideways(page):
    return page.evaluate("() => document.documentElement.scrollWidth > innerWidth")

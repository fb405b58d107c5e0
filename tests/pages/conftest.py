from tests.support.browser import chromium, console_errors, page  # noqa: F401

import pytest

from tests.support.browser import chromium, console_errors, page  # noqa: F401


@pytest.fixture
def site(settings, live_ladder):
    """`rymd api` alone, on the database where `desk` plays.

    Ask for it before `page`, which must close before the server that it polls.
    """
    server = live_ladder(data=settings.data, database_url=settings.database_url)
    server.start("api", "--port", server.port)
    server.wait_until_ready(workers=0)
    return server

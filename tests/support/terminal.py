"""A client command on a real terminal."""

import os
import pty
import subprocess
from contextlib import contextmanager, suppress

from tests.support.authoring import RYMD, environment


@contextmanager
def on_a_terminal(ladder, *arguments):
    """Gives the process, and a function that reads its screen up to some text, or to the end."""
    ours, theirs = pty.openpty()
    env = environment(RYMD_SERVER=ladder.url, TERM="xterm", COLUMNS=120)
    process = subprocess.Popen([*RYMD, *map(str, arguments)], env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)

    def read(until=None):
        screen = b""
        with suppress(OSError):
            while not (until and until.encode() in screen) and (more := os.read(ours, 4096)):
                screen += more
        return screen.decode(errors="replace")

    try:
        yield process, read
    finally:
        process.kill()
        process.wait()
        os.close(ours)

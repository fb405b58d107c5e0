"""Runs the app under gunicorn. The command line finds `run_api` by name."""

import socket

import orjson
from flask import Flask
from gunicorn import util
from gunicorn.app.base import BaseApplication

from api.app import create_app
from api.problems import MEDIA_TYPE
from rymd.settings import Settings
from rymd.text import printable

# More than the checks and downloads that may be in flight or waiting, so that some are always free.
THREADS = 176


def run_api(settings: Settings, listener: socket.socket, processes: int) -> None:
    app = create_app(settings)
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": processes,
        "worker_class": "gthread",
        "threads": THREADS,
        "graceful_timeout": 3,
        "loglevel": "warning",
        "control_socket_disable": True,
        # RYMD_TRUSTED_PROXIES alone decides which forwarding headers count.
        "forwarded_allow_ips": "",
    }

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name in options.keys() & self.cfg.settings.keys():
                self.cfg.set(name, options[name])

        def load(self) -> Flask:
            return app

    # gunicorn has no setting for how it refuses what never reaches the app.
    util.write_error = _write_problem
    Server().run()


def _write_problem(client: socket.socket, status: int, title: str, detail: str) -> None:
    body = orjson.dumps({"status": status, "title": title, "detail": printable(detail or title)})
    head = f"HTTP/1.1 {status} {title}\r\nConnection: close\r\nContent-Type: {MEDIA_TYPE}\r\n"
    util.write_nonblock(client, f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)

"""Runs the app under gunicorn. The command line finds `run_api` by name."""

import socket

from flask import Flask
from gunicorn.app.base import BaseApplication

from api.app import create_app
from rymd.settings import Settings

# More than the checks and downloads that may be in flight, so that some are always free.
THREADS = 96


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

    Server().run()

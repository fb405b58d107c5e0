"""The Celery application. Its messages carry nothing: the database says what is to be done."""

import logging
from collections.abc import Callable
from typing import Any

from celery import Celery
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from rymd.ladder import tick as chores
from rymd.ladder.database import cause_of, open_session
from rymd.settings import Settings

log = logging.getLogger(__name__)

QUEUE = "rymd"
TICK_SECONDS = 1.0
TIDY_SECONDS = 300.0


def create_app(settings: Settings, engine: Engine, wake: Callable[[], None]) -> Celery:
    """`wake` tells this process's match runner that there is work."""
    app = Celery("rymd", fixups=[])
    app.conf.update(
        **_broker(settings),
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # No task here is affected, but Celery warns at each reconnection unless this is on.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        beat_schedule={
            "tick": {"task": "rymd.tick", "schedule": TICK_SECONDS},
            "tidy": {"task": "rymd.tidy", "schedule": TIDY_SECONDS},
        },
    )

    @app.task(name="rymd.tick", shared=False)
    def tick() -> None:
        try:
            with open_session(engine) as session:
                if chores.tick(session, settings):
                    wake()
        except DBAPIError as error:
            log.warning("Skipped a tick: %s", cause_of(error))

    @app.task(name="rymd.tidy", shared=False)
    def tidy() -> None:
        try:
            with open_session(engine) as session:
                chores.tidy(session)
        except DBAPIError as error:
            log.warning("Skipped tidying: %s", cause_of(error))

    return app


def _broker(settings: Settings) -> dict[str, Any]:
    if settings.redis_url:
        options = {"socket_connect_timeout": 5, "socket_timeout": 10, "socket_keepalive": True}
        return {"broker_url": settings.redis_url, "broker_transport_options": options}
    folder = str(settings.queue_folder)
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "workers.file_queue:Transport",
        "broker_transport_options": {
            "data_folder_in": folder,
            "data_folder_out": folder,
            "polling_interval": 0.25,
        },
    }

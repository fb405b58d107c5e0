"""The Celery application: the schedule and the match runner."""

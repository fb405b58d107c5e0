"""A blueprint and its schemas for each resource of the REST API."""

"""Plays one match between seats, local or over HTTP."""

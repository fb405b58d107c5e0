"""The `rymd` command."""

"""Rymd: a bot ladder for a card game of spaceships and dangers."""

"""The rules of the game. Pure: no network, clock or framework."""

"""House bots, request signing, and the kit that hosts a bot."""

"""Round robins, Swiss and knockout tournaments. See docs/tournaments.md."""

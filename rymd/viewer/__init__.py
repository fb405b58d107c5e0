"""The replay viewer and the look that it shares with the site. Needs no web framework."""

"""The database: accounts, bots, matches, ratings and tournaments."""

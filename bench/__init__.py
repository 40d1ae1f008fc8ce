"""Races Posterity against other engines. `make bench` runs bench.race."""

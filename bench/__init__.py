"""Benchmarks. `make bench DATA=folder` runs them all; docs/performance.md gives the method."""

"""Simulators and drivers shared by the tests, the demo and the benchmarks."""

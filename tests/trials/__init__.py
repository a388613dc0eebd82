"""The parts of tests/loopback.py."""

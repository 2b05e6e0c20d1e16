"""The parts of bench/choosing.py."""

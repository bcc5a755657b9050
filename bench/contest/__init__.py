"""Contestants that each run in a process of their own, and the peers of network.py and kron.py."""

"""What network.py and kron.py share, and their peers, each of which runs in its own process."""

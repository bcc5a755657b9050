"""Twins of the C++ programs here in other array libraries, and what race.py needs to time both."""

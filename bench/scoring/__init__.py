"""Runs Sinter and its peers on one device, and tabulates the times."""

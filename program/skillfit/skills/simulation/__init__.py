"""Simulated matrices with a known number of skills."""

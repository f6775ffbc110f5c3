"""Improving a KC model by splitting and merging its KCs."""

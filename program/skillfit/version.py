"""The package version, in a module of its own so that reading it imports nothing else."""

VERSION = "0.2.0"

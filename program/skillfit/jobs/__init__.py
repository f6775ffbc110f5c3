"""Whole jobs, from input file to output folder, shared by the command line and Tigris."""

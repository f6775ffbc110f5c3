"""Counting the latent skills in a response matrix: arrays in, results out."""

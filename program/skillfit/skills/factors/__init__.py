"""Correlations, spectra, factor fits and rotations, which the rules and features share."""

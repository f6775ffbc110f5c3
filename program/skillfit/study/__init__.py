"""Fits, folds, cross-validation, comparison, learning curves and diagnosis."""

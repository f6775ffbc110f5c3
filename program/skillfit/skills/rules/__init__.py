"""The classical rules for the number of factors, and the features of Chen et al. (2024)."""

"""The two models: design, likelihood and solver. Arrays in, results out."""

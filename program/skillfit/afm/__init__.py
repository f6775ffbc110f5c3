"""Models as terms, with one likelihood and one solver. Arrays in, results out."""

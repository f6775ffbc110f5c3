"""What the recommending network sees of a matrix."""

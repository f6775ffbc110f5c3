"""Learning the number of skills from simulated matrices, and testing what was learnt."""

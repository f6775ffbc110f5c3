"""Which items go with which skill, how well, and which depend on each other besides."""

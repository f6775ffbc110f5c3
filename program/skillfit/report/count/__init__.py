"""The files and the pages of the skill count."""

"""The files and the page of the afm and predict jobs."""

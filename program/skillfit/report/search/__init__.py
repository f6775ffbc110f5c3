"""The files and the page of `skillfit search`."""

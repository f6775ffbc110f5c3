"""The only code that formats or writes results."""

"""From bytes to a table: archives, delimited text, workbooks, times and limits."""

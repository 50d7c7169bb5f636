"""The baseline: a file of existing findings, which no front end reports."""

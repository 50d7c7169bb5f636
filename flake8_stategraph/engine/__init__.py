"""Turns source text into diagnostics: the prefilter, the rule runner, placement and fixes."""

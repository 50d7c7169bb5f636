"""Parses and indexes source text, and maps libcst nodes to their positions."""

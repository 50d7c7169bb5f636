"""Converts fix requests to edits, and applies edits to text."""

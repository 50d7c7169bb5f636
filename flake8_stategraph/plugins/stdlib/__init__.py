"""The standard library and typing_extensions."""

"""What the interpreter is told about libraries."""

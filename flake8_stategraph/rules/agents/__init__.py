"""SG5xx: tools, hooks and middleware."""

"""SG2xx: faults of schemas and how they combine."""

"""SG1xx: faults of one field's reducer."""

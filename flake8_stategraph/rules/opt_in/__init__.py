"""SG9xx: faults that depend on the model or on intent."""

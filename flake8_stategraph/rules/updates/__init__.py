"""SG3xx: faults in what nodes read and write."""

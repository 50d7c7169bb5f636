"""SG4xx: faults in nodes, edges and routes."""

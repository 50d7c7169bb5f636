"""SG6xx: faults in checkpointers, stores and interrupts."""

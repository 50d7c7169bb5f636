"""What the analysis could not determine, which checks that turns off, and what the user can do about it."""

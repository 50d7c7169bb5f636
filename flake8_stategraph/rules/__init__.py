"""One module per rule; `registry` lists them."""

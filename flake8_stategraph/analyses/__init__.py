"""Facts about whole graphs, derived from the summaries of the model."""

"""Planning and writing summaries."""

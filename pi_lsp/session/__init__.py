"""Pi's session files: the index, the tree and the context."""

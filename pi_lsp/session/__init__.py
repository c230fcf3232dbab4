"""Pi's session files: the log, its tree, and the one way to append to it."""

"""One open session: the run loop, triggers and tools."""

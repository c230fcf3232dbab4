"""Our own host of the engine: one open session, its run loop, and all that the user does to it."""

"""Pi's settings files and project trust."""

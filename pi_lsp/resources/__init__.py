"""Skills and prompt templates, from Pi's places and in Pi's syntax."""

"""Finding files by name and by content. Ripgrep speeds it up where it is installed, and changes no answer."""

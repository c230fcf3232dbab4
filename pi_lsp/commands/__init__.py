"""Every command, declared once, for the server and the command line alike."""

"""Providers: wire formats, the catalogue and credentials."""

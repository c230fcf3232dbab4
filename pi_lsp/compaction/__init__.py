"""Drives the engine for any host: asks the hooks, reaches the summariser, writes ahead, and counts the cost.

It proposes entries. The host appends them.
"""

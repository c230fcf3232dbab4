"""The compaction engine: from a view, budgets and a function that asks a model, to the entries to append.

It does no IO, and knows no host, editor or provider.
"""

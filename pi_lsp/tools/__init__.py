"""The agent's tools, and the approval that guards them. `tool.py` says what a tool is."""

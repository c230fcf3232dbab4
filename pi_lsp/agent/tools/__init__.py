"""The agent's tools, and the approval that guards them."""

"""What the model will be sent, and what it may be shown again."""

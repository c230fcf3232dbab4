"""What front ends show, as plain data."""

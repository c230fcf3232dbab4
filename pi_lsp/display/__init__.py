"""What front ends show, as typed plain data."""

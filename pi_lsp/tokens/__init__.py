"""Token counts, calibrated by billed usage."""

"""Models through an installed Pi: the requests and events, and the process that is kept for them."""

"""Many small requests in one process."""

FAMILIES = {}

"""Products, functions of several dice, powers and samples."""

FAMILIES = {}

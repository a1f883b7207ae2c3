"""A concrete rule read as exact numbers."""

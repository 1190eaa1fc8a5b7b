"""Teaching a network, and finishing its file."""

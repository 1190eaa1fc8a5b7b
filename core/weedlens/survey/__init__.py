"""From plants to answers about a field."""

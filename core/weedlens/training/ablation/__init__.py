"""The two papers' experiments, on any dataset."""

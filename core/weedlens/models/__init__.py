"""The networks and their files. Importing this package does not import torch."""

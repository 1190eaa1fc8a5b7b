"""Labelled photos as users have them."""

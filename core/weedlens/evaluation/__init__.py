"""Scoring a detector against labels."""

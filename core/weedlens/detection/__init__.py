"""From a photo to its plants."""

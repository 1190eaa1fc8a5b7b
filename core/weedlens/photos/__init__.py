"""Reading photos, and dimming or hiding parts of them."""

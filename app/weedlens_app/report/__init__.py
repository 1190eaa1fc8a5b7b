"""A visit in words and pictures, for the Answers page and the printed report alike."""

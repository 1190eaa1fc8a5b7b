"""Running on Hugging Face Spaces."""

"""Running Hugging Face decoders. Only measuring code imports this package."""

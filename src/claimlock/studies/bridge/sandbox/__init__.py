"""Running model-written code, always confined."""

"""The expensive steps. Each has its own module, so that editing one repeats no other."""

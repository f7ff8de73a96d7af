"""What the rules of the workflow do, for any study."""

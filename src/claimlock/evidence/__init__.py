"""Evidence: cells, what they are made from, and the content-addressed store that holds them."""

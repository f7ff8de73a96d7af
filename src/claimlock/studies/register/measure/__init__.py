"""Writing the corpus, training, predicting, and the mechanistic analysis."""

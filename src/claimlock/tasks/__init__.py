"""Token tasks and corpora that several studies use."""

"""The audit before training, the behavioural gate after it, and the mechanistic verdict."""

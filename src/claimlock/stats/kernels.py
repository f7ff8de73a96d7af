"""What a fit by lag scores on noise."""


def noise_floor(length: int, sequences: int = 1) -> float:
    """The expected R² of the means by lag on independent logits: about 2 / length for one sequence.

    It is the fit's degrees of freedom as a share of all.
    """
    return (length - 2) / (sequences * length * (length - 1) / 2 - 1)

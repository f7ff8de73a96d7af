"""The part that each check plays in its claim."""

from typing import Literal

from claimlock.registration.schema import Claim

Role = Literal["guard", "test", "precision", "supporting_band", "other_band"]


def roles(claim: Claim) -> list[Role]:
    """One for each of `ClaimResult.checks`, in their order."""
    found: list[Role] = ["guard" for _ in claim.informative_if]
    found += ["test" for _ in claim.checks]
    found += ["precision" for _ in claim.precise_if]
    found += ["supporting_band" if b.supports else "other_band" for b in claim.bands if b.checks]
    return found

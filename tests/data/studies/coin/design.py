from claimlock.evidence.sources import DataFile
from claimlock.records import Record


class Design(Record):
    #: Each file holds a coin's chance of heads.
    coins: tuple[DataFile, ...]
    seeds: tuple[int, ...]
    flips: int
    min_bias: float

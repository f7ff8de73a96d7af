from claimlock.evidence.cell import Cell
from claimlock.evidence.sources import DataFile


class Flips(Cell):
    measure = ".measure:flip"

    coin: DataFile
    stream: str
    seed: int
    count: int

    @property
    def job(self):
        return self.coin.path

from claimlock.evidence.cell import Cell
from claimlock.evidence.sources import DataFile, Model


class Windows(Cell):
    measure = ".measure:score"

    model: Model
    corpus: DataFile
    seed: int

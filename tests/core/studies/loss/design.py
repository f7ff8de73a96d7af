from claimlock.evidence.sources import DataFile, Model
from claimlock.records import Record


class Design(Record):
    models: tuple[Model, ...]
    corpus: DataFile
    seeds: tuple[int, ...]

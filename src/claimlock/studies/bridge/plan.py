"""The cells of each step: items, then every model's answers, then the programs among those."""

from collections.abc import Iterator

from claimlock.evidence.cell import Cell
from claimlock.models.served import Served
from claimlock.study import Inputs

from .cells import ItemSet, LocalAnswers, Program, Runs, ServedAnswer
from .design import Design
from .parsing import parse_program
lazy from .predictions import responses


def items(inputs: Inputs[Design]) -> Iterator[Cell]:
    seed = inputs.design.item_seed
    for name, shape in inputs.design.shapes.items():
        yield ItemSet(items=shape.items, classes=shape.classes, seed=seed, labels={"shape": name})


def answers(inputs: Inputs[Design]) -> Iterator[Cell]:
    """Cells hold the prompts themselves, so nothing else about an item can make one stale."""
    if not inputs.cells("items"):
        return
    design, table = inputs.design, inputs.table("items")
    local = {model.name: model for model in design.models}
    for model in design.ladder:
        for name, rows in table.groupby("shape", sort=False):
            if model not in design.ladder_of(str(name)):
                continue
            decoding, examples = design.shapes[str(name)].decoding, rows.examples.iloc[0]
            labels = {"model": model, "shape": str(name)}
            if model in local:
                yield LocalAnswers(
                    model=local[model],
                    precision=design.precision,
                    decoding=decoding,
                    examples=examples,
                    questions=tuple(rows.question),
                    labels=dict(labels),
                )
            elif design.endpoint:
                server = Served(model=design.served[model], **design.endpoint.model_dump())
                for item, question in enumerate(rows.question):
                    yield ServedAnswer(
                        server=server,
                        decoding=decoding,
                        prompt=examples + question,
                        labels={**labels, "request": item},
                    )


def execution(inputs: Inputs[Design]) -> Iterator[Cell]:
    if not inputs.cells("answers"):
        return
    design = inputs.design
    for (name, model), rows in responses(inputs).groupby(["shape", "model"]):
        shape = design.shapes[str(name)]
        if shape.kind == "code":
            programs = (
                Program(source=parse_program(text, question, chat=shape.decoding.chat), call=call)
                for text, question, call in zip(rows.text, rows.question, rows.call, strict=True)
            )
            yield Runs(
                executor=design.executor,
                programs=tuple(programs),
                labels={"model": str(model), "shape": str(name)},
            )

"""Training on guided paths, and selecting a checkpoint by search."""

import json
from collections.abc import Iterator
from functools import cache

import pandas as pd
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.cpu import use_cpu

from ..actions import ACTIONS
from ..cells import Problem, Search, Trained, Training, Weights
from ..network import LearnedPolicy, Network, vocabulary_of
from ..rewriting import Rewriter
from ..search import beam_search


def train(cells: list[Trained], bench: Bench) -> Iterator[tuple[Trained, Measured]]:
    use_cpu(bench)
    rewriter_for = cache(Rewriter)
    for cell in cells:
        yield cell, _train(cell, rewriter_for(cell.seconds))


def load_network(weights: Weights) -> Network:
    network = Network(weights.head, json.loads(weights.trained.file("tokens.json").read_bytes()))
    file = weights.trained.file(f"{weights.checkpoint}.safetensors")
    network.load_state_dict(safetensors.torch.load_file(file))
    return network


def _train(cell: Trained, rewriter: Rewriter) -> Measured:
    rows = pd.read_parquet(cell.train_rows.file("rows.parquet"))
    rows = rows.assign(state=rows.state.map(rewriter.key), goal=rows.goal.map(rewriter.key))
    held_out = pd.read_parquet(cell.validation_rows.file("rows.parquet")).query("action != ''")
    problems = [Problem(state=s, goal=g) for s, g in held_out[["state", "goal"]].to_numpy()]
    vocabulary = vocabulary_of(rows.state)
    torch.manual_seed(cell.seed)
    network = Network(cell.head, vocabulary)

    log, saved = [], {}
    for epoch, loss in enumerate(fit(network, rows, cell.training), start=1):
        if epoch in cell.keep or "selected" in cell.keep:
            scores = _validate(network, problems, cell.validation_search, rewriter)
            log.append({"epoch": epoch, "loss": loss, **scores})
            saved[epoch] = safetensors.torch.save(network.state_dict())
    epochs = pd.DataFrame(log).set_index("epoch", drop=False)
    kept = {str(name): select_epoch(epochs) if name == "selected" else name for name in cell.keep}
    return {
        "rows": epochs.loc[list(kept.values())].assign(checkpoint=list(kept)),
        "epochs": epochs,
        "tokens.json": json.dumps(vocabulary).encode(),
        **{f"{name}.safetensors": saved[epoch] for name, epoch in kept.items()},
    }


def fit(network: Network, rows: pd.DataFrame, training: Training) -> Iterator[float]:
    """Train on rows whose states and goals are keys, and yield each epoch's mean loss."""
    pairs = list(zip(rows.state, rows.goal, strict=True))
    targets = torch.tensor([[float(a == label) for a in ACTIONS] for label in rows.action])
    distances = torch.tensor(rows.guided_distance.tolist(), dtype=torch.float32)
    optimizer = torch.optim.AdamW(network.parameters(), training.rate, weight_decay=training.decay)
    for _ in range(training.epochs):
        losses = []
        for batch in torch.randperm(len(rows)).split(training.batch):
            logits, values = network([pairs[index] for index in batch.tolist()], {})
            loss = training_loss(logits, values, targets[batch], distances[batch], training)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), training.clip)
            optimizer.step()
            losses.append(loss.item())
        yield sum(losses) / len(losses)


def training_loss(
    logits: Tensor, values: Tensor, targets: Tensor, distances: Tensor, training: Training
) -> Tensor:
    """Goals have no next action, so they teach the value alone."""
    loss = training.value_weight * functional.huber_loss(values, distances)
    if (acting := distances > 0).any():
        logits, targets = logits[acting], targets[acting]
        entropy = -(logits.softmax(-1) * logits.log_softmax(-1)).sum(-1).mean()
        loss = loss + functional.binary_cross_entropy_with_logits(logits, targets)
        loss = loss - training.entropy_weight * entropy
    return loss


def _validate(
    network: Network, problems: list[Problem], search: Search, rewriter: Rewriter
) -> dict[str, float]:
    tasks = [(problem, search) for problem in problems]
    attempts = beam_search(tasks, LearnedPolicy(network, rewriter), rewriter)
    expansions = pd.Series([attempt.expansions for attempt in attempts])
    solved = pd.Series([attempt.solution is not None for attempt in attempts])
    return {
        "solve_rate": solved.mean(),
        "expansions_if_solved": expansions[solved].mean(),
        "expansions": expansions.mean(),
        "timed_out": bool(rewriter.timed_out),
    }


def select_epoch(epochs: pd.DataFrame) -> int:
    """Most solved; then fewest expansions among the solved, then overall; then the earliest."""
    order = ["solve_rate", "expansions_if_solved", "expansions", "epoch"]
    ranked = epochs.reset_index(drop=True).sort_values(order, ascending=[False, True, True, True])
    return int(ranked.epoch.iloc[0])

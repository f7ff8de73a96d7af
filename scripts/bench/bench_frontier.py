"""Search with shared transitions, against the same search remembering nothing.

It takes one test trajectory of `frontier`, with every condition of the main model in each seed.
The twin repeats 30 of those attempts, one at a time, and must take the same paths.
"""

import random
from dataclasses import replace

import torch
from harness import Row, compare
from sympy.core.cache import clear_cache

from claimlock.cli.common import open_experiment
from claimlock.studies.frontier.cells import Problem
from claimlock.studies.frontier.families import split_draws
from claimlock.studies.frontier.measure.problems import guided_rows
from claimlock.studies.frontier.measure.training import fit
from claimlock.studies.frontier.network import LearnedPolicy, Network, vocabulary_of
from claimlock.studies.frontier.rewriting import Rewriter
from claimlock.studies.frontier.search import beam_search

SAMPLED = 30
PENALTY = 4.0


def rows() -> list[Row]:
    torch.set_num_threads(1)
    design = open_experiment("frontier").design
    splits = split_draws(**design.problems.model_dump(exclude={"test", "test_file"}))
    setup = Rewriter(design.seconds)
    train = guided_rows(splits["train"], setup)
    train = train.assign(state=train.state.map(setup.key), goal=train.goal.map(setup.key))
    networks = [_trained(design, seed, train) for seed in design.seeds]
    starts = guided_rows(splits["test"][:1], setup).query("action != ''").itertuples()
    problems = [Problem(state=row.state, goal=row.goal) for row in starts]
    tasks = [(p, c.search(PENALTY)) for c in design.conditions.values() for p in problems]
    every = [(network, task) for network in networks for task in tasks]
    sample = random.Random(0).sample(range(len(every)), SAMPLED)

    def ours():
        clear_cache()
        rewriter = Rewriter(design.seconds)
        policies = (LearnedPolicy(network, rewriter) for network in networks)
        found = [attempt for policy in policies for attempt in beam_search(tasks, policy, rewriter)]
        return [found[index] for index in sample]

    def twin():
        clear_cache()
        return [_uncached(*every[index], design.seconds) for index in sample]

    def agree(first, second):
        return [(a.path, a.expansions) for a in first] == [(a.path, a.expansions) for a in second]

    row = compare(
        "frontier: an attempt", ours, {"uncached": twin}, agree=agree, target=10, rounds=1
    )
    scale = len(every) / SAMPLED
    notes = {"cpu_ratio": row.notes["cpu_ratio"] * scale, "ours": len(every), "twin": SAMPLED}
    notes["twin_cpu_an_attempt"] = row.timings["uncached"].cpu_median / SAMPLED
    return [replace(row, ratio=row.ratio * scale, notes=notes)]


def _trained(design, seed, train):
    torch.manual_seed(seed)
    network = Network(design.heads[0], vocabulary_of(train.state))
    list(fit(network, train, design.training.model_copy(update={"epochs": design.checkpoints[0]})))
    return network.double()  # or the twin's policies would each make a copy


def _uncached(network, task, seconds):
    rewriter = Rewriter(seconds, memo=lambda function: function)

    def policy(asked):
        return [LearnedPolicy(network, rewriter)([pair])[0] for pair in asked]

    return beam_search([task], policy, rewriter)[0]

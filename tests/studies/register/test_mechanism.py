"""The mechanistic analysis, on activations whose structure is known."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import statsmodels.api as sm

from claimlock.cli.common import open_experiment
from claimlock.pipeline.verdicts import foreign_board
from claimlock.studies.register.analyze.verdict import decide
from claimlock.studies.register.cells import Language, Methods, Site
from claimlock.studies.register.language import ACTS, DIMENSIONS, registers
from claimlock.studies.register.measure.mechanism import investigate
from claimlock.studies.register.measure.probes import fit_ranks

WIDTH = 24
AXES = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, WIDTH))).Q
SITES = (Site(depth=1, span="controls"), Site(depth=2, span="response"))


@dataclass
class Planted:
    """At depth 2 it writes each dimension along its own row of `writes`, over noise.

    It answers with the register whose code is nearest to what it then finds at SEP.
    """

    language: Language
    writes: np.ndarray
    listens: bool = True

    def code(self, sentence):
        return [sentence.bit(dimension) or 0 for dimension in DIMENSIONS] @ self.writes

    def residuals(self, sentences, depth):
        found = np.zeros((len(sentences), 14, WIDTH))
        for row, sentence in zip(found, sentences, strict=True):
            row += np.random.default_rng([sentence.content, sentence.pair]).normal(0, 0.05, WIDTH)
            row += self.code(sentence) * (depth == 2)
        return found

    def respond(self, sentences, depth=0, edit=None):
        sep = np.array([len(sentence.prompt(self.language)) - 1 for sentence in sentences])
        found = self.residuals(sentences, 2)[:, 0]
        if edit and depth == 2 and self.listens:
            found = edit(found, np.arange(len(sentences)), sep)
        choices = {
            a: [replace(sentences[0], act=a, register=r) for r in registers(a)] for a in ACTS
        }
        codes = {act: np.array([self.code(c) for c in choices[act]]) for act in ACTS}
        nearest = (
            choices[s.act][np.linalg.norm(codes[s.act] - x, axis=1).argmin()]
            for s, x in zip(sentences, found, strict=True)
        )
        return [
            replace(c, content=s.content).target() for c, s in zip(nearest, sentences, strict=True)
        ]


def judge(project, writes, **options):
    arms = {"main": {"contents_per_act": 9, "lexical_per_act": 1}, "control": None}
    plan = {
        "extends": "register-v3",
        "design": {"arms": arms, "seeds": [0], "seeds_needed": 1},
        "claims": {"mechanism": {"informative_if": []}, "control": None},
    }
    project.register("planted", plan)
    experiment = open_experiment("planted")
    language = experiment.design.arms["main"]
    methods = Methods(sites=SITES, probe_penalty=0.001, random_directions=3)
    subject, blank = Planted(language, writes, **options), Planted(language, 0 * writes)
    tables = investigate(subject, blank, methods, seed=0)
    labelled = {name: table.assign(arm="main", seed=0) for name, table in tables.items()}
    board = foreign_board(experiment, {"mechanism": labelled})
    found = {k.removeprefix("main.seed0."): value for k, value in board.estimates.items()}
    return next(claim.outcome for claim in board.claims if claim.id == "mechanism"), found, board


def test_separate_directions_are_a_family(project):
    writes = AXES[:4].copy()
    writes[1] = 0.28 * AXES[0] + 0.96 * AXES[1]
    outcome, found, board = judge(project, writes)
    assert outcome == "family"
    assert found["site"] == "response after MLP 1"
    assert (found["weakest_flip"], found["worst_spill"], found["no_op_flip"]) == (1, 0, 0)
    assert (found["cosine.LD"], found["cosine.DM"]) == pytest.approx((0.28, 0), abs=1e-6)
    scores = {row.strategy: (row.score, row.model_score) for row in board.trivial}
    assert scores["untrained model"] == pytest.approx((0.5, 1))
    assert scores["shuffled labels"][0] < 0.8


@pytest.mark.parametrize("steps", [(4, 2, 1, 2), (1, 1.1, 1.3, 1.5)])
def test_a_single_dial_is_one_direction(project, steps):
    outcome, found, _ = judge(project, np.outer(steps, AXES[0]))
    assert outcome == "one direction"
    assert found["first_singular_share"] == pytest.approx(1)
    assert found["worst_spill"] > 0.3


@pytest.mark.parametrize("writes", [AXES[:4], np.outer((4, 2, 1, 2), AXES[0])])
def test_what_can_be_read_but_is_not_used_is_inconclusive(project, writes):
    outcome, found, _ = judge(project, writes, listens=False)
    assert (outcome, found["weakest_flip"]) == ("inconclusive", 0)


@pytest.mark.parametrize(
    ("changes", "interval", "expected"),
    [
        ({}, (0.01, 0.2), "family"),
        ({}, (0, 0.2), "inconclusive"),
        ({}, None, "inconclusive"),
        ({"rank_gap": 0.09}, (0.01, 0.2), "inconclusive"),
        ({"weakest_flip": 0.69}, (0.01, 0.2), "inconclusive"),
        ({"worst_spill": 0.11}, (0.01, 0.2), "inconclusive"),
        ({"content_kept": 0.89}, (0.01, 0.2), "inconclusive"),
        ({"margin_over_random": 0}, (0.01, 0.2), "inconclusive"),
        ({"rank_gap": 0.02}, (0, 0.1), "one direction"),
        ({"rank_gap": 0.02, "dial_weakest_swing": 0.69}, (0, 0.1), "inconclusive"),
        ({"rank_gap": 0.02, "dial_content_kept": 0.89}, (0, 0.1), "inconclusive"),
    ],
)
def test_each_condition_of_a_verdict_can_fail(v3, changes, interval, expected):
    just_enough = {
        "rank_gap": 0.3 - 0.2,
        "weakest_flip": 0.7,
        "worst_spill": 0.1,
        "content_kept": 0.9,
        "margin_over_random": 0.01,
        "dial_weakest_swing": 0.7,
        "dial_content_kept": 0.9,
    }
    assert decide(just_enough | changes, interval, v3.decision) == expected


def test_the_full_rank_probe_is_logistic_regression_on_each_dimensions_own_rows():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 5))
    labels = (features[:, :4] + rng.logistic(size=(300, 4)) > 0).astype(float)
    labels[:100, 3] = np.nan
    fits = {
        rank: np.vstack([bias, weights]) for rank, weights, bias in fit_ranks(features, labels, 0)
    }
    for column, fitted in zip(labels.T, fits[4].T, strict=True):
        expected = sm.Logit(column, sm.add_constant(features), missing="drop").fit(disp=0).params
        np.testing.assert_allclose(fitted, expected, atol=0.01)
    assert [np.linalg.matrix_rank(fits[rank][1:]) for rank in (1, 2, 3, 4)] == [1, 2, 3, 4]

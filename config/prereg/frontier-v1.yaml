# The design of "HyperKAN: Verified Symbolic Rewrite Search with Scoped Actions and Frontier
# Shaping" (Marcel, 2026). It registered no thresholds, so these lie below its published figures.
question: >
  Does a rewriting policy collapse onto whole-expression actions on a mixed family of problems, and
  does a root penalty rescue it by reaching the hidden branch early?
study: frontier

design:
  problems: {seed: 17, count: 48, validation: [2, 4, 18, 21, 32, 33]}
  seconds: 60
  survey_budget: 2000
  training:
    epochs: 5
    batch: 16
    rate: 0.001
    decay: 0.01
    clip: 1
    value_weight: 0.3
    entropy_weight: 0.02
  heads: [hyperkan, static_kan]
  checkpoints: [selected]
  seeds: [17]
  search: {width: 4, rounds: 5, value_weight: 0.2, revisit_penalty: 1.5, window: 3}
  # The root* conditions are the published diagnostic beam, which has no value or revisit term.
  conditions:
    plain: {every_model: true}
    root1: {root_penalty: 1, value_weight: 0, revisit_penalty: 0, every_model: true}
    root2: {root_penalty: 2, value_weight: 0, revisit_penalty: 0, every_model: true}
    root2_reranker: {root_penalty: 2, value_weight: 0, revisit_penalty: 0, frontier_bonus: 0.5}
    penalty: {root_penalty: 2, uniform: true}
    hidden_bonus: {root_penalty: 2, hidden_bonus: 0.5}
    frontier_bonus: {root_penalty: 2, frontier_bonus: 0.5}
    greedy: {width: 1}
    greedy_penalty: {width: 1, root_penalty: 2}
    greedy_hidden_bonus: {width: 1, root_penalty: 2, hidden_bonus: 0.5}
    greedy_frontier_bonus: {width: 1, root_penalty: 2, frontier_bonus: 0.5}
  breadth_first:
    breadth_first: {actions: all, budget: 120}
    breadth_first_non_root: {actions: non_root, budget: 120}
  contrasts:
    rescue: [root2, plain]
    bonus: [hidden_bonus, penalty]
    reranker: [root2_reranker, root2]
  rescue: rescue
  min_gain: 0.15

gates:
  sound:
    statement: Every solution replays to an equal expression, and no operation ran out of time.
    checks:
      - {name: unverified solutions, estimate: solutions.unverified, at_most: 0}
      - {name: timeouts, estimate: timeouts, at_most: 0}
  learned:
    statement: The main model solves held-out problems of the families that it was trained on.
    checks: [{name: validation solve rate, estimate: validation.solve_rate, at_least: 0.5}]

claims:
  collapse:
    statement: On mixed problems the policy's first choice is a root action.
    tier: confirmatory
    estimate: root2.root_first
    requires: [sound, learned]
    evidence: [search]
    checks: [{name: first choices at the root, estimate: root2.root_first, at_least: 0.9}]
    phrases: [root collapse, collapses * root]
  rescue:
    statement: A root penalty of 2 raises the solve rate.
    tier: confirmatory
    estimate: rescue.gain
    requires: [sound, learned]
    evidence: [search]
    checks: [{name: gain in solve rate, estimate: rescue.gain, at_least: design.min_gain}]
    precise_if: [{estimate: rescue.gain, bound: lower, above: 0}]
    phrases: [penalty rescues]
  separation:
    statement: Under the penalty, solved attempts reach the hidden branch early more often.
    tier: confirmatory
    estimate: root2.access_gap
    requires: [sound, learned]
    evidence: [search]
    checks: [{name: gap in early access, estimate: root2.access_gap, at_least: 0.25}]
    precise_if: [{estimate: root2.access_gap, bound: lower, above: 0}]
    phrases: [early access separates]
  distance:
    statement: Under the penalty, distance to the goal alone explains who is solved.
    tier: exploratory
    estimate: root2.explained_by_distance
    requires: [sound, learned]
    evidence: [search]
    checks: [{name: variance explained, estimate: root2.explained_by_distance, at_least: 0.9}]
    phrases: [distance alone explains]
  published_figures:
    statement: The search under a penalty of 2 gives the published counts exactly.
    tier: exploratory
    estimate: root2.solve_rate
    requires: [sound, learned]
    evidence: [search]
    checks:
      - {estimate: root2.solved, equals: 36}
      - {estimate: root2.attempts, equals: 60}
      - {estimate: root2.solved_with_access, equals: 36}
      - {estimate: root2.unsolved_with_access, equals: 12}
      - {estimate: root2.unsolved, equals: 24}
      - {estimate: root2.expansions, at_least: 66.665, below: 66.675}
  bonus:
    statement: An early hidden bonus saves expansions and loses no solutions.
    tier: confirmatory
    estimate: bonus.expansions_saved
    requires: [sound, learned]
    evidence: [search]
    checks:
      - {name: expansions saved, estimate: bonus.expansions_saved, at_least: 5}
      - {name: gain in solve rate, estimate: bonus.gain, at_least: 0}
    precise_if: [{estimate: bonus.expansions_saved, bound: lower, above: 0}]
    phrases: [bonus saves, bonus reduces]
  reranker:
    statement: The frontier reranker raises the solve rate further.
    tier: confirmatory
    estimate: reranker.gain
    requires: [sound, learned]
    evidence: [search]
    checks: [{name: gain in solve rate, estimate: reranker.gain, at_least: design.min_gain}]
    precise_if: [{estimate: reranker.gain, bound: lower, above: 0}]
    phrases: [reranker improves, reranker raises]

out_of_scope:
  architecture:
    statement: HyperKAN generalises better than a static KAN.
    why: there is one training seed, and the heads' checkpoints may come from different epochs.
    phrases: [hyperkan generalises better, hyperkan generalizes better, hyperkan outperforms]
  other_problems:
    statement: A root penalty helps symbolic search in general.
    why: the test problems are coefficient variants of one expression, solved by non-root actions.
    phrases: [symbolic search in general]

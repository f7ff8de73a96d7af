extends: frontier-v1
question: >
  Do root collapse and the rescue by a root penalty replicate across training seeds, and does the
  rescue owe anything to the learned policy or to early access to the hidden branch?

design:
  problems: {seed: 101, test: 8, tuning: 2}
  heads: [hyperkan, static_kan, mlp]
  # The epochs of the two published checkpoints, for every head alike.
  checkpoints: [2, 5]
  seeds: [101, 102, 103, 104, 105, 106, 107, 108]
  penalties: [0.5, 1, 2, 4, 8]
  conditions:
    plain: {uniform: true}
    root2: {uniform: true}
    root2_bonus: {root_penalty: 2, value_weight: 0, revisit_penalty: 0, hidden_bonus: 0.5}
    penalty: {root_penalty: null, tuned: true, every_model: true}
    hidden_bonus: {root_penalty: null, tuned: true}
    frontier_bonus: {root_penalty: null, tuned: true}
    greedy_penalty: {root_penalty: null, tuned: true}
    forced_plain: {early_access: forced}
    forced: {tuned: true, early_access: forced}
    forbidden: {tuned: true, early_access: forbidden, uniform: true}
    root1: null
    greedy_hidden_bonus: null
    greedy_frontier_bonus: null
  contrasts:
    rescue: [penalty, plain]
    published_rescue: [root2, plain]
    published_bonus: [root2_bonus, root2]
    published_reranker: [root2_reranker, root2]
    reranker: [frontier_bonus, penalty]
    forcing_alone: [forced_plain, plain]
    forcing: [forced, penalty]
    allowing: [penalty, forbidden]
    uniform_allowing: [uniform_penalty, uniform_forbidden]
    over_uniform: [penalty, uniform_penalty]
    over_breadth_first: [penalty, breadth_first]

claims:
  collapse:
    statement: On mixed problems the policy's first choice is a root action, and search fails.
    estimate: plain.root_first
    checks:
      - {name: first choices at the root, estimate: plain.root_first, at_least: 0.9}
      - {name: solve rate, estimate: plain.solve_rate, at_most: 0.2}
  rescue:
    statement: A root penalty chosen on other problems raises the solve rate in most seeds.
    checks:
      - {name: gain in solve rate, estimate: rescue.gain, at_least: design.min_gain}
      - {name: seeds that replicate it, estimate: rescue.replicated, at_least: 0.75}
  published_penalty:
    statement: The published penalty of 2 raises the solve rate in most seeds.
    tier: confirmatory
    estimate: published_rescue.gain
    requires: [sound, learned]
    evidence: [search]
    checks:
      - {name: gain in solve rate, estimate: published_rescue.gain, at_least: design.min_gain}
      - {name: seeds that replicate it, estimate: published_rescue.replicated, at_least: 0.75}
    precise_if: [{estimate: published_rescue.gain, bound: lower, above: 0}]
    phrases: [penalty of 2 rescues]
  separation:
    estimate: penalty.access_gap
    checks: [{name: gap in early access, estimate: penalty.access_gap, at_least: 0.25}]
    precise_if: [{estimate: penalty.access_gap, bound: lower, above: 0}]
  distance:
    statement: Within a seed, distance to the goal alone explains who is solved.
    estimate: penalty.explained_by_distance
    checks: [{name: variance explained, estimate: penalty.explained_by_distance, at_least: 0.9}]
  published_figures: null
  access_helps:
    statement: Forcing early access raises the solve rate, either alone or under the penalty.
    tier: confirmatory
    estimate: forcing_alone.gain
    requires: [sound, learned]
    evidence: [search]
    checks:
      - any:
          - {name: gain alone, estimate: forcing_alone.gain, at_least: design.min_gain}
          - {name: gain under the penalty, estimate: forcing.gain, at_least: design.min_gain}
    precise_if:
      - any:
          - {estimate: forcing_alone.gain, bound: lower, above: 0}
          - {estimate: forcing.gain, bound: lower, above: 0}
    phrases: [early access causes, early access drives]
  # Exploratory, because it also takes away every short solution, whatever the policy.
  access_needed:
    statement: Forbidding early access to the hidden branch lowers the solve rate.
    tier: exploratory
    estimate: allowing.gain
    requires: [sound, learned]
    evidence: [search]
    checks: [{name: loss in solve rate, estimate: allowing.gain, at_least: design.min_gain}]
    precise_if: [{estimate: allowing.gain, bound: lower, above: 0}]
    phrases: [early access is necessary]
  beats_controls:
    statement: Under the penalty, the policy solves more than uniform or breadth-first search.
    tier: confirmatory
    estimate: over_uniform.gain
    requires: [sound, learned]
    evidence: [search]
    checks:
      - {name: lead over a uniform policy, estimate: over_uniform.gain, bound: lower, above: 0}
      - {name: lead over breadth-first, estimate: over_breadth_first.gain, bound: lower, above: 0}
    phrases: [policy guides * search, beats uninformed search]
  architecture:
    statement: At the same epoch, HyperKAN solves more under the penalty than a static KAN.
    tier: exploratory
    estimate: static_kan.2.penalty.behind_main
    requires: [sound, learned]
    evidence: [search]
    checks:
      - {name: lead, estimate: static_kan.2.penalty.behind_main, at_least: design.min_gain}
    precise_if: [{estimate: static_kan.2.penalty.behind_main, bound: lower, above: 0}]
    phrases: [hyperkan generalises better, hyperkan generalizes better, hyperkan outperforms]

out_of_scope:
  architecture: null

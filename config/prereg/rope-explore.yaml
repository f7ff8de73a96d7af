# Exploratory panels on rope's models. It shares rope's cells.
extends: rope
question: >
  When weakening slow rotary pairs does harm, is it position that the model loses, or only the
  pairs' large share of the queries and keys?

design:
  panels:
    single_pairs:
      tasks: [recall_near, recall_far]
      conditions: [each_pair]
      seeds: [201, 202]
    by_span:
      tasks: [recall_far]
      spans: [30, 60, 120, 180]
      conditions: [ablate_high_strong, ablate_low_strong]
      seeds: [201, 202]
    magnitude:
      tasks: [recall_near, copy_near, recall_far, copy_far]
      conditions:
        - ablate_high_strong
        - ablate_low_strong
        - matched_high_strong
        - matched_low_strong
        - unrotate_high_strong
        - unrotate_low_strong
      seeds: [201, 202]

claims:
  C5: null
  H1: null
  H2: null
  H3: null
  power: null
  confirmatory_success: null
  slow_position:
    statement: Slow pairs carry position, as stopping their rotation harms the tasks.
    tier: exploratory
    estimate: magnitude.unrotate_low_strong.drop
    evidence: [ablations]
    checks: [{estimate: magnitude.unrotate_low_strong.drop, at_least: design.min_effect}]
    precise_if: [{estimate: magnitude.unrotate_low_strong.drop, bound: lower, above: 0}]
  fast_position:
    statement: Fast pairs carry position, as stopping their rotation harms the tasks.
    tier: exploratory
    estimate: magnitude.unrotate_high_strong.drop
    evidence: [ablations]
    checks: [{estimate: magnitude.unrotate_high_strong.drop, at_least: design.min_effect}]
    precise_if: [{estimate: magnitude.unrotate_high_strong.drop, bound: lower, above: 0}]
  beyond_energy:
    statement: Weakening slow pairs does more harm than taking as much energy from random pairs.
    tier: exploratory
    estimate: magnitude.ablate_low_strong.advantage
    evidence: [ablations]
    checks: [{estimate: magnitude.ablate_low_strong.advantage, at_least: design.min_effect}]
    precise_if: [{estimate: magnitude.ablate_low_strong.advantage, bound: lower, above: 0}]
  span:
    statement: Weakening slow pairs costs more as the span grows.
    tier: exploratory
    estimate: by_span.ablate_low_strong.span_slope
    evidence: [ablations]
    informative_if:
      - {name: most baselines are above the floor, estimate: by_span.floor_limited, below: 0.5}
    checks: [{estimate: by_span.ablate_low_strong.span_slope, bound: lower, above: 0}]

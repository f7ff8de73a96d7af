# Phase 2D. Run kernels-1b first: its table of heads is this plan's data. Phases 2A and 2B are shared
# with rope-1b, so that the promotion guard can see them.
extends: rope-1b
question: >
  Is the damage from removing rotary bands concentrated in the most shift-invariant heads, and in
  early or in late layers?

design:
  panels:
    early_top: &panel
      phase: 2D
      models:
        - {name: llama-3.2-1b, source: meta-llama/Llama-3.2-1B}
        - {name: olmo-1b, source: allenai/OLMo-1B-hf}
      tasks: [local_copy_offset, local_key_match, delayed_copy, long_range_retrieval]
      conditions: [ablate_high_strong, ablate_low_strong, random_strong]
      seeds: [0, 1, 2, 3, 4]
      heads: &heads
        table: results/kernels-1b/heads.csv
        corpus: wiki
        length: 1024
        layers: early
        quartile: top
    early_bottom:
      <<: *panel
      heads: {<<: *heads, layers: early, quartile: bottom}
    late_top:
      <<: *panel
      heads: {<<: *heads, layers: late, quartile: top}
    late_bottom:
      <<: *panel
      heads: {<<: *heads, layers: late, quartile: bottom}

claims:
  early_top:
    statement: Removing fast pairs from the early heads of highest R² alone harms the tasks.
    tier: exploratory
    estimate: early_top.ablate_high_strong.drop
    evidence: [ablations]
    checks: [{estimate: early_top.ablate_high_strong.drop, at_least: design.min_effect}]
  early_bottom:
    statement: Removing fast pairs from the early heads of lowest R² alone harms the tasks.
    tier: exploratory
    estimate: early_bottom.ablate_high_strong.drop
    evidence: [ablations]
    checks: [{estimate: early_bottom.ablate_high_strong.drop, at_least: design.min_effect}]
  late_top:
    statement: Removing fast pairs from the late heads of highest R² alone harms the tasks.
    tier: exploratory
    estimate: late_top.ablate_high_strong.drop
    evidence: [ablations]
    checks: [{estimate: late_top.ablate_high_strong.drop, at_least: design.min_effect}]
  late_bottom:
    statement: Removing fast pairs from the late heads of lowest R² alone harms the tasks.
    tier: exploratory
    estimate: late_bottom.ablate_high_strong.drop
    evidence: [ablations]
    checks: [{estimate: late_bottom.ablate_high_strong.drop, at_least: design.min_effect}]

# Phase 2C. It shares Phases 2A and 2B with rope-1b, so that its promotion guard can see them.
extends: rope-1b
question: >
  Do the effects of removing rotary bands also show at short lengths and in learned positions, and
  how well does a model with no positions do the tasks?

design:
  # In place of Phase 2B's Tier-1, which rope-1b reports.
  transfer: {phase: 2C, seeds: [0], length: 256}
  panels:
    short_length:
      phase: 2C
      tasks: [local_copy_offset, local_key_match, delayed_copy, long_range_retrieval]
      length: 256
      seeds: [0, 1, 2, 3, 4]
    short_bridge:
      phase: 2C
      tasks: [copy_offset_bridge, retrieval_bridge]
      spans: [32, 64, 96]
      conditions: [ablate_high_strong, ablate_low_strong, random_strong]
      length: 256
      seeds: [0, 1, 2, 3, 4]
    learned_positions:
      phase: 2C
      models: [openai-community/gpt2]
      tasks: [local_copy_offset, local_key_match, delayed_copy, long_range_retrieval]
      conditions:
        - dct_high_medium
        - dct_high_strong
        - dct_low_medium
        - dct_low_strong
        - dct_random_medium
        - dct_random_strong
      seeds: [0, 1, 2, 3, 4]
    # This checkpoint was trained with no positions, but transformers loads it as a rotary Llama.
    no_positions:
      phase: 2C
      models: [AntNLP/TinyLlama-NoPE-1.1B]
      unrotated: true
      tasks: [local_copy_offset, local_key_match, delayed_copy, long_range_retrieval]
      conditions: []
      seeds: [0, 1, 2, 3, 4]

claims:
  short_length:
    statement: At 256 tokens too, removing fast pairs hurts short-range tasks more.
    tier: exploratory
    estimate: short_length.ablate_high_strong.short_less_long
    evidence: [ablations]
    checks:
      - {estimate: short_length.ablate_high_strong.short_less_long, at_least: design.min_effect}
  learned_positions:
    statement: In GPT-2, removing the fast components of position hurts short-range tasks more.
    tier: exploratory
    estimate: learned_positions.dct_high_strong.short_less_long
    evidence: [ablations]
    checks:
      - {estimate: learned_positions.dct_high_strong.short_less_long, at_least: design.min_effect}
  no_positions:
    statement: A model trained with no positions does the tasks above the floor.
    tier: exploratory
    estimate: no_positions.baseline
    evidence: [baselines]
    checks: [{estimate: no_positions.baseline, at_least: design.floor.threshold}]

# Experiment 2 of buh07/KernelPositionalEncoding, Phases 2A and 2B, as published. It needs GPUs.
extends: rope-v1
question: >
  In three models of a billion parameters, does removing fast rotary pairs hurt short-range tasks
  more than long-range ones, and removing slow pairs the reverse?

design:
  models:
    - {name: llama-3.2-1b, source: meta-llama/Llama-3.2-1B}
    - {name: olmo-1b, source: allenai/OLMo-1B-hf}
    - {name: tinyllama-1.1b, source: TinyLlama/TinyLlama-1.1B-intermediate-step-1431k-3T}
  precision: auto
  length: 1024
  tasks:
    copy_offset_bridge: {kind: offset_copy, role: bridge, targets: 24}
    retrieval_bridge: {kind: retrieval, role: bridge, targets: 10}
  sequences: {primary: 200, controls: 200, kernels: 200}
  sweep: {sequences: 200}
  floor: {lower_thresholds: [0.13], min_pass_rate: 0.7}
  kernel_shift: {centred: true}
  pilot:
    phase: 2A
    models: [{name: llama-3.2-1b, source: meta-llama/Llama-3.2-1B}]
    tasks: [local_key_match, delayed_copy, long_range_retrieval]
  option_a:
    models:
      - {name: llama-3.2-1b, source: meta-llama/Llama-3.2-1B}
      - {name: olmo-1b, source: allenai/OLMo-1B-hf}
    offsets: [16, 24, 32, 48, 64]
    viable_from: 32
  panels:
    span_bridge:
      phase: 2B
      tasks: [copy_offset_bridge, retrieval_bridge]
      spans: [32, 64, 96]
      conditions: [ablate_high_strong, ablate_low_strong, random_strong]
  families: {min_effect: 0.03}
  transfer:
    corpora:
      wiki: {dataset: google/wiki40b, path: en/train-00000-of-00019.parquet}
      code: {dataset: codeparrot/github-code, path: data/train-00000-of-01126.parquet}
    length: 1024
    sequences: 100
    layers: 2
    window: 16
    other_windows: [8, 32]
    min_locality_gap: 0.15
    min_agreement: 0.7
    min_effect: 0.5
    min_advantage: 0.2
    over_seeds: max

gates:
  lock:
    blocks: [pilot_baselines, baselines, perplexity]
  floor_calibration:
    statement: Enough of the pilot's baselines are above the floor, at one of its thresholds.
    checks: [{estimate: pilot.floor.pass_rate, at_least: design.floor.min_pass_rate}]
    blocks: [pilot_ablations]
  auto_advance:
    statement: The pilot meets all six criteria of Phase 2A.
    blocks: [baselines, perplexity]
    checks:
      - {name: audit_pass, estimate: pilot.norm_drift, at_most: 0.05}
      - name: strong_meaningful_effect
        any:
          - {estimate: pilot.largest_drop, at_least: design.min_effect}
          - {estimate: pilot.largest_nll_rise, at_least: 0.1}
      - name: class_contrast_threshold
        any:
          - {estimate: pilot.h1, at_least: design.min_effect}
          - {estimate: pilot.h2, at_least: design.min_effect}
      - name: specificity_advantage_ge_0_02
        estimate: pilot.advantage
        at_least: design.criteria.advantage
      - {name: kernel_shift_ge_0_03, estimate: pilot.largest_kernel_shift, at_least: 0.03}
      - name: ci_lower_gt_zero_for_primary
        any:
          - all:
              - {estimate: pilot.h1, at_least: design.min_effect}
              - {estimate: pilot.h1, bound: lower, above: 0}
          - all:
              - {estimate: pilot.h2, at_least: design.min_effect}
              - {estimate: pilot.h2, bound: lower, above: 0}

claims:
  pilot_power:
    statement: By the pilot's spread, seven seeds can detect a contrast of the registered size.
    tier: confirmatory
    estimate: pilot.mde
    evidence: [pilot_ablations]
    checks: [{estimate: pilot.mde, at_most: design.min_effect}]
  H4:
    statement: The contrast between near and far tasks differs between RMSNorm and LayerNorm models.
    tier: exploratory
    estimate: h4.largest_difference
    evidence: [ablations]
    checks:
      - name: under either band
        any:
          - name: fast pairs
            all:
              - {estimate: h4.high.contrast_gap, at_least: design.families.min_effect}
              - {estimate: h4.high.contrast_gap, bound: lower, above: 0}
          - name: slow pairs
            all:
              - {estimate: h4.low.contrast_gap, at_least: design.families.min_effect}
              - {estimate: h4.low.contrast_gap, bound: lower, above: 0}
    phrases: [differ between * norm, depends on * normalisation, depends on * normalization]
  H5:
    statement: The effects carry over to perplexity on prose and code, in at least one model.
    tier: exploratory
    estimate: h5.largest_effect
    evidence: [perplexity]
    informative_if: [{name: a model has valid bins, estimate: h5.valid_models, at_least: 1}]
    checks: [{estimate: h5.supporting_models, at_least: 1}]
    phrases: [carry over to * perplexity, transfers to * perplexity, transfer to natural text]
  span_bridge:
    statement: From 32 to 96 tokens, removing slow pairs costs more as the span grows.
    tier: exploratory
    estimate: span_bridge.ablate_low_strong.span_slope
    evidence: [ablations]
    informative_if:
      - {name: most baselines are above the floor, estimate: span_bridge.floor_limited, below: 0.5}
    checks: [{estimate: span_bridge.ablate_low_strong.span_slope, bound: lower, above: 0}]

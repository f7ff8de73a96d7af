# The tasks, estimators and thresholds of Experiment 2 in buh07/KernelPositionalEncoding, on small
# models and smaller samples.
extends: rope
question: >
  On the original study's own tasks, does removing fast rotary pairs hurt short-range tasks more
  than long-range ones, and removing slow pairs the reverse?

design:
  seeds: [0, 1, 2, 3, 4, 5, 6]
  length: 256
  tasks:
    recall_near: null
    copy_near: null
    recall_far: null
    copy_far: null
    local_copy_offset: {kind: offset_copy, role: short, spans: [1, 2, 4, 8, 16], targets: 32}
    local_key_match: {kind: key_match, role: short, spans: [16], targets: 32, pairs: 24}
    delayed_copy: {kind: offset_copy, role: long, targets: 16}
    long_range_retrieval: {kind: retrieval, role: long, targets: 16}
  draws: 3
  sequences: {primary: 15, controls: 2, kernels: 1, floor: 0}
  sweep:
    offsets: [8, 12, 16, 24, 32, 48, 64, 96, 128]
    seeds: [0, 1, 2]
    sequences: 10
  titration: null
  endpoint: raw_primary
  inference: {resamples: 20000, flips: 100000}

claims:
  H1:
    statement: Removing fast rotary pairs hurts short-range tasks more than long-range ones.
    informative_if: null
  H2:
    statement: Removing slow rotary pairs hurts long-range tasks more than short-range ones.
    informative_if: null
  H3:
    precise_if: null
  power:
    statement: The design could detect a contrast of the registered size in each model.
    estimate: power.worst_model_mde
    checks: [{estimate: power.worst_model_mde, at_most: design.min_effect}]

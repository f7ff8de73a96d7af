question: >-
  How much of each attention head's logits is a function of the distance between two tokens alone?
study: kernels

design:
  subjects:
    - {model: openai-community/gpt2, family: layernorm}
    - {model: EleutherAI/pythia-160m, family: layernorm}
    - {model: HuggingFaceTB/SmolLM2-135M, family: rmsnorm}
    - model: {name: smollm2-135m-unrotated, source: HuggingFaceTB/SmolLM2-135M}
      family: rmsnorm
      rotation: stopped
  precision: float32
  corpora:
    - {name: prose, file: "resource:corpora/prose.txt"}
    - {name: code, file: "resource:corpora/code.txt"}
  random_tokens: {sequences: 8}
  lengths: [256]
  sequences: 8
  seed: 4127
  early_layers: 2
  boundary: 50
  centring:
    sequences: 8
    variants: [per_position, canonical, bucket_8, bucket_16, bucket_32, bucket_64, shared]
  spectrum:
    gate: 0.6
    band_edges: [16, 64]
    peaks: 5
    tolerance: 0.03
    min_cycles: 4
    bin_tolerance: 0.1
    null_draws: 199
  ablation:
    share_of_heads: 0.25
    share_of_pairs: 0.5
    tasks: [recall, copy]
    near: 0
    far: 90
    length: 181
    sequences: 4
    pools: 512

gates:
  spectral:
    statement: Some RoPE model's early heads are shift-invariant enough to have a spectrum.
    checks:
      - {name: best early R², estimate: spectrum.best_early_r2, at_least: design.spectrum.gate}

claims:
  shift_invariant:
    statement: In every RoPE model, the early heads are mostly a function of the lag.
    tier: confirmatory
    estimate: rope.lowest_early_r2
    evidence: [survey]
    bands:
      - name: supported
        supports: true
        checks: [{name: lowest early R², estimate: rope.lowest_early_r2, above: 0.8}]
      - name: partial
        checks: [{name: lowest early R², estimate: rope.lowest_early_r2, at_least: 0.4}]
      - name: falsified
    phrases: [heads are shift-invariant, attention is shift-invariant]
  needs_rotation:
    statement: Without rotation, early heads are far less a function of the lag.
    tier: confirmatory
    estimate: unrotated.highest_early_r2
    evidence: [survey]
    checks:
      - {name: early R² without rotation, estimate: unrotated.highest_early_r2, below: 0.4}
      - {name: lead of the lowest RoPE model, estimate: rope_over_unrotated, at_least: 0.2}
    phrases: [kernels come from the rotation]
  tracks_agree:
    statement: Fitting each sequence, all of them at once, or their averaged Gram matrix gives one R².
    tier: confirmatory
    estimate: gap.gram
    evidence: [survey]
    checks:
      - {name: largest gap to the pooled fit, estimate: gap.pooled, below: 0.1}
      - {name: largest gap to the averaged Gram matrix, estimate: gap.gram, below: 0.1}
    phrases: [the tracks agree]
  content_free:
    statement: Early R² is the same on random tokens as on prose, and steady between sequences.
    tier: confirmatory
    estimate: gap.random
    evidence: [survey]
    checks:
      - {name: largest gap between random tokens and prose, estimate: gap.random, below: 0.1}
      - {name: largest SD between sequences, estimate: spread, below: 0.15}
    phrases: [independent of content]
  branch:
    statement: Coarser centring recovers the raw fit, steadily and alike in every family (C4).
    tier: confirmatory
    estimate: recovery.lowest
    evidence: [survey]
    bands:
      - name: A-coarse-centring
        supports: true
        checks:
          - {name: lowest recovery, estimate: recovery.lowest, at_least: 0.8}
          - {name: share of monotone heads, estimate: monotone.heads, at_least: 0.7}
          - {name: largest gap between families, estimate: recovery.family_gap, at_most: 0.05}
      - name: B-by-family
        checks: [{name: highest recovery, estimate: recovery.highest, at_least: 0.8}]
      - name: C-raw-only
    phrases: [centring recovers the kernel]
  aligned:
    statement: Where the gate is open, spectral peaks lie at the model's own rotary frequencies.
    tier: confirmatory
    estimate: alignment.gated.excess
    requires: [spectral]
    evidence: [survey]
    checks:
      - {name: excess over the null, estimate: alignment.gated.excess, at_least: 0.2}
      - {name: p under the null, estimate: alignment.gated.p, below: 0.05}
    phrases: [peaks match the rotary frequencies]
  aligned_ungated:
    statement: Over all RoPE heads, whatever the gate, peaks lie at the rotary frequencies.
    tier: exploratory
    estimate: alignment.ungated.excess
    evidence: [survey]
    checks:
      - {name: excess over the null, estimate: alignment.ungated.excess, at_least: 0.2}
      - {name: p under the null, estimate: alignment.ungated.p, below: 0.05}
  cross_terms:
    statement: Heads with high and with low cross-terms differ in how they serve near and far tasks.
    tier: exploratory
    estimate: extra_damage.near_minus_far
    evidence: [ablation]
    informative_if:
      - {name: lowest baseline above chance, estimate: ablation.lowest_headroom, at_least: 0.2}
    checks:
      - name: the interval excludes zero
        any:
          - {estimate: extra_damage.near_minus_far, bound: lower, above: 0}
          - {estimate: extra_damage.near_minus_far, bound: upper, below: 0}

out_of_scope:
  trained_without_rotation:
    statement: Models trained without positional encoding have no kernels.
    why: the control was trained with its rotation, and only runs without it.
    phrases: [nope models have no]
  kernels_are_used:
    statement: A head's kernel is what the model uses it for.
    why: R² describes logits before the softmax, where most entries carry no weight.
    phrases: [the model relies on * kernels]

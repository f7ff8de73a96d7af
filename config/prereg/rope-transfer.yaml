# It shares every task cell with rope, and adds perplexity alone. Its pilot used seeds 121 to 123.
extends: rope
question: >
  Do the effects of weakening rotary bands differ between norm families, and do they carry over to
  perplexity on prose and code?

design:
  families: {min_effect: 0.03}
  transfer:
    corpora:
      prose: resource:corpora/prose.txt
      code: resource:corpora/code.txt
    seeds: [321, 322, 323]
    length: 256
    sequences: 3
    layers: 2
    window: 16
    other_windows: [8, 32]
    min_locality_gap: 0.15
    min_agreement: 0.7
    min_effect: 0.5
    min_advantage: 0.2
    over_seeds: mean

claims:
  C5: null
  H1: null
  H2: null
  H3: null
  power: null
  confirmatory_success: null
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

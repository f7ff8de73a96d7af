# No pilot used these seeds.
question: >-
  Does the out-of-sample log-growth ΔG won by betting on a model's answers track their mutual
  information I with the gold, with one slope across task shapes?
study: bridge

design:
  models:
    - EleutherAI/pythia-14m
    - EleutherAI/pythia-31m
    - EleutherAI/pythia-70m
    - HuggingFaceTB/SmolLM2-135M
    - EleutherAI/pythia-160m
    - HuggingFaceTB/SmolLM2-360M
    - EleutherAI/pythia-410m
  precision: float32
  item_seed: 41
  shapes:
    reason:
      kind: reason
      modulus: 4
      items: {generator: sums, prompt: "{prompt} {sum} =", count: 240, draw: balanced, shots: 6}
      decoding: {max_tokens: 4, stop: ["\n"]}
    seqstate:
      kind: seqstate
      modulus: 6
      items:
        generator: register
        registers: 2
        operations: 1
        operators: ["="]
        count: 240
        draw: balanced
        shots: 6
      decoding: {max_tokens: 3, stop: ["\n", ";"]}
    code:
      kind: code
      modulus: 4
      items: {generator: functions, count: 240, draw: balanced, shots: 4}
      decoding: {max_tokens: 12, stop: ["\n"]}
    topic:
      kind: classification
      labels: [animal, food, color, country, clothing, vehicle]
      items: {generator: categories, prompt: "{prompt} =>", count: 240, draw: balanced, shots: 12}
      decoding: {max_tokens: 3, stop: ["\n"]}
  executor: {name: monty, seconds: 1, memory_mb: 256, output_kb: 64}
  estimator:
    {seed: 41, smoothing: 0.5, shuffles: 20, resamples: 2000, resample: models, channels: 200}
  guards: {min_answered: 0.95, max_unparsed: 0.5, min_models: 6, min_accuracy_span: 0.1}
  thresholds:
    shape_spearman: 0.7
    pooled_spearman: 0.8
    null_ratio: 3
    above_null: 0.9
    lowest_slope: 0.5
    highest_slope: 1.5
    power: 0.8

# A miss is underpowered where its interval holds the threshold, and a break where it does not.
claims:
  verdict:
    statement: ΔG tracks I with one slope across task shapes.
    tier: confirmatory
    estimate: pooled.slope
    informative_if:
      - {name: two informative new shapes, estimate: new.informative_shapes, at_least: 2}
    bands:
      - name: law
        supports: true
        checks:
          - name: L2-a on every shape
            estimate: weakest.spearman
            above: design.thresholds.shape_spearman
          - {name: L2-b on every shape, estimate: weakest.slope, bound: lower, above: 0}
          - &new_slope_in_range
            estimate: new.slope
            at_least: design.thresholds.lowest_slope
            at_most: design.thresholds.highest_slope
          - &new_slope_positive {estimate: new.slope, bound: lower, above: 0}
          - &pooled_rank {estimate: pooled.spearman, above: design.thresholds.pooled_spearman}
          - &pooled_slope {estimate: pooled.slope, bound: lower, above: 0}
      - name: shape_specific_break
        checks:
          - any:
              - {estimate: weakest.spearman, bound: upper, at_most: design.thresholds.shape_spearman}
              - {estimate: weakest.slope, bound: upper, at_most: 0}
      - name: pooled_break
        checks:
          - any:
              - &new_slope_low {estimate: new.slope, bound: upper, below: design.thresholds.lowest_slope}
              - &new_slope_high {estimate: new.slope, bound: lower, above: design.thresholds.highest_slope}
              - &pooled_rank_low
                {estimate: pooled.spearman, bound: upper, at_most: design.thresholds.pooled_spearman}
              - &pooled_slope_low {estimate: pooled.slope, bound: upper, at_most: 0}
      - name: underpowered
    phrases: [one slope across task shapes, the bridge is a law, shape-invariant]

  L2-a.reason:
    statement: On reason, I ranks the models as accuracy does.
    tier: confirmatory
    estimate: reason.spearman
    informative_if: &reason
      - {estimate: reason.models, at_least: design.guards.min_models}
      - {estimate: reason.accuracy_span, at_least: design.guards.min_accuracy_span}
    bands:
      - name: pass
        supports: true
        checks: [{estimate: reason.spearman, above: design.thresholds.shape_spearman}]
      - name: break
        checks: [{estimate: reason.spearman, bound: upper, at_most: design.thresholds.shape_spearman}]
      - name: underpowered
  L2-b.reason:
    statement: On reason, ΔG rises with I.
    tier: confirmatory
    estimate: reason.slope
    informative_if: *reason
    bands:
      - {name: pass, supports: true, checks: [{estimate: reason.slope, bound: lower, above: 0}]}
      - {name: break, checks: [{estimate: reason.slope, bound: upper, at_most: 0}]}
      - name: underpowered
  L2-e.reason:
    statement: On reason, nearly every model's I stands well above that of its shuffled answers.
    tier: confirmatory
    estimate: reason.above_null
    informative_if: *reason
    checks: [{estimate: reason.above_null, at_least: design.thresholds.above_null}]

  L2-a.seqstate:
    statement: On seqstate, I ranks the models as accuracy does.
    tier: confirmatory
    estimate: seqstate.spearman
    informative_if: &seqstate
      - {estimate: seqstate.models, at_least: design.guards.min_models}
      - {estimate: seqstate.accuracy_span, at_least: design.guards.min_accuracy_span}
    bands:
      - name: pass
        supports: true
        checks: [{estimate: seqstate.spearman, above: design.thresholds.shape_spearman}]
      - name: break
        checks: [{estimate: seqstate.spearman, bound: upper, at_most: design.thresholds.shape_spearman}]
      - name: underpowered
  L2-b.seqstate:
    statement: On seqstate, ΔG rises with I.
    tier: confirmatory
    estimate: seqstate.slope
    informative_if: *seqstate
    bands:
      - {name: pass, supports: true, checks: [{estimate: seqstate.slope, bound: lower, above: 0}]}
      - {name: break, checks: [{estimate: seqstate.slope, bound: upper, at_most: 0}]}
      - name: underpowered
  L2-e.seqstate:
    statement: On seqstate, nearly every model's I stands well above that of its shuffled answers.
    tier: confirmatory
    estimate: seqstate.above_null
    informative_if: *seqstate
    checks: [{estimate: seqstate.above_null, at_least: design.thresholds.above_null}]

  L2-a.code:
    statement: On code, I ranks the models as accuracy does.
    tier: confirmatory
    estimate: code.spearman
    informative_if: &code
      - {estimate: code.models, at_least: design.guards.min_models}
      - {estimate: code.accuracy_span, at_least: design.guards.min_accuracy_span}
    bands:
      - name: pass
        supports: true
        checks: [{estimate: code.spearman, above: design.thresholds.shape_spearman}]
      - name: break
        checks: [{estimate: code.spearman, bound: upper, at_most: design.thresholds.shape_spearman}]
      - name: underpowered
  L2-b.code:
    statement: On code, ΔG rises with I.
    tier: confirmatory
    estimate: code.slope
    informative_if: *code
    bands:
      - {name: pass, supports: true, checks: [{estimate: code.slope, bound: lower, above: 0}]}
      - {name: break, checks: [{estimate: code.slope, bound: upper, at_most: 0}]}
      - name: underpowered
  L2-e.code:
    statement: On code, nearly every model's I stands well above that of its shuffled answers.
    tier: confirmatory
    estimate: code.above_null
    informative_if: *code
    checks: [{estimate: code.above_null, at_least: design.thresholds.above_null}]

  L2-c:
    statement: Over the new shapes together, the slope of ΔG on I is near 1.
    tier: confirmatory
    estimate: new.slope
    informative_if: [{estimate: new.informative, equals: true}]
    bands:
      - {name: pass, supports: true, checks: [*new_slope_in_range, *new_slope_positive]}
      - {name: break, checks: [any: [*new_slope_low, *new_slope_high]]}
      - name: underpowered
  L2-d.rank:
    statement: Over all shapes, classification included, I ranks the runs as accuracy does.
    tier: confirmatory
    estimate: pooled.spearman
    informative_if: &pooled [{estimate: pooled.informative, equals: true}]
    bands:
      - {name: pass, supports: true, checks: [*pooled_rank]}
      - {name: break, checks: [*pooled_rank_low]}
      - name: underpowered
  L2-d.slope:
    statement: Over all shapes, classification included, ΔG rises with I.
    tier: confirmatory
    estimate: pooled.slope
    informative_if: *pooled
    bands:
      - {name: pass, supports: true, checks: [*pooled_slope]}
      - {name: break, checks: [*pooled_slope_low]}
      - name: underpowered

  beyond_noise:
    statement: The pooled slope differs from that of channels that copy the gold or else guess.
    tier: exploratory
    estimate: pooled.channel_slope
    informative_if: *pooled
    checks: [{name: outside the noisy-channel band, estimate: pooled.within_band, equals: false}]

out_of_scope:
  models_not_channels:
    statement: A slope near 1 is a discovery about language models.
    why: ΔG and I estimate one quantity, so any noisy channel gives a slope near 1.
    phrases: [unique to language models, emergent law]
  real_value:
    statement: A model's I predicts what its answers are worth in use.
    why: ΔG is the growth of a bet on a few classes, at fair odds.
    phrases: [economic value, real-world value]

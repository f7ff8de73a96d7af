# Pilots used the seeds 101 to 103, 111 to 113 and 900.
question: >
  Do fast rotary pairs serve nearby tokens, and slow pairs distant ones? We attenuate each band, and
  compare the damage to cued recall and copying at near and at far distances.
study: rope

design:
  models: [HuggingFaceTB/SmolLM2-135M, EleutherAI/pythia-160m, EleutherAI/pythia-70m]
  precision: float32
  seeds: [301, 302, 303, 304, 305, 306, 307]
  length: 241  # the first token, then eight blocks of 30
  pools: {key: 4096, value: 4096, marker: 128}
  tasks:
    recall_near: {kind: cued_recall, role: short, spans: [0]}
    copy_near: {kind: cued_copy, role: short, spans: [0]}
    recall_far: {kind: cued_recall, role: long}
    copy_far: {kind: cued_copy, role: long}
  severities: {medium: 0.4, strong: 0.6}
  draws: 2
  sequences: {primary: 4, controls: 1, kernels: 1, floor: 1}
  sweep:
    offsets: [60, 90, 120]
    seeds: [311, 312, 313]
    sequences: 1
    min_pass_rate: 0.66  # two of three
    min_offsets: 2
    policy: strict_two_task
  titration:
    gains: [0, 0.3, 0.45, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95]
    keep: 0.5
    sequences: 1
  floor: {threshold: 0.15}
  min_effect: 0.05
  endpoint: co_primary_raw_headroom
  inference: {resamples: 4999, flips: 4999, seed: 0, alpha: 0.05, power: 0.8}
  criteria:
    safeguard: 0.03
    advantage: 0.02
    spared_drop: 0.03
    spared_ratio: 0.5
    chance_margin: 0.05
    min_headroom_ratio: 0.5
    max_headroom_ratio: 2
    min_seeds: 7
  kernel_shift: {min_seeds: 5, noise: 0.01, ratio: 1.5}

gates:
  lock:
    statement: The models can do the long tasks at enough offsets.
    checks: [{estimate: lock.offsets, at_least: design.sweep.min_offsets}]
    blocks: [pilot_baselines, baselines]
  several_models:
    statement: The design has more than one model.
    checks: [{estimate: models, at_least: 2}]
    blocks: [sweep]
    otherwise: exploratory

claims:
  C5:
    statement: The long-offset lock is valid.
    tier: confirmatory
    estimate: lock.offsets
    evidence: [sweep]
    checks: [{estimate: lock.offsets, at_least: design.sweep.min_offsets}]
    phrases: [the lock is valid]
  H1:
    statement: Weakening fast rotary pairs hurts short-range tasks more than long-range ones.
    tier: confirmatory
    estimate: h1.effect
    evidence: [ablations]
    requires: [lock]
    informative_if:
      - name: matched headroom
        estimate: headroom.ratio
        at_least: design.criteria.min_headroom_ratio
        at_most: design.criteria.max_headroom_ratio
      - {name: most models stay above chance, estimate: h1.share_at_chance, below: 0.5}
    checks: [{estimate: h1.endpoint_effect, at_least: design.min_effect}]
    precise_if: [{estimate: h1.endpoint_effect, bound: lower, above: 0}]
    phrases: [fast * pairs serve * short-range, high frequencies * short-range]
  H2:
    statement: Weakening slow rotary pairs hurts long-range tasks more than short-range ones.
    tier: confirmatory
    estimate: h2.effect
    evidence: [ablations]
    requires: [lock]
    informative_if:
      - name: matched headroom
        estimate: headroom.ratio
        at_least: design.criteria.min_headroom_ratio
        at_most: design.criteria.max_headroom_ratio
      - {name: most models stay above chance, estimate: h2.share_at_chance, below: 0.5}
    checks: [{estimate: h2.endpoint_effect, at_least: design.min_effect}]
    precise_if: [{estimate: h2.endpoint_effect, bound: lower, above: 0}]
    phrases: [slow * pairs serve * long-range, low frequencies * long-range]
  H3:
    statement: Where a band's loss harms tasks, it also shifts the kernel more than a random loss.
    tier: confirmatory
    estimate: h3.rate
    evidence: [ablations]
    requires: [lock]
    checks: [{estimate: h3.rate, at_least: 0.5}]
    precise_if: [{estimate: h3.ci_gated_rate, at_least: 0.5}]
    phrases: [shifts the * kernel more than random, kernel shift is specific]
  power:
    statement: The design could detect a pooled contrast of the registered size.
    tier: confirmatory
    estimate: power.pooled_mde
    evidence: [ablations]
    requires: [lock]
    checks: [{estimate: power.pooled_mde, at_most: design.min_effect}]
    phrases: [adequately powered, well powered]
  confirmatory_success:
    statement: H1 or H2 meets every criterion of Phase 2B by itself, and H3 holds.
    tier: confirmatory
    evidence: [ablations, centred_kernels]
    requires: [lock]
    checks:
      - name: one hypothesis meets them all
        any:
          - name: H1
            all:
              - {name: replication_2_of_3, estimate: h1.replicating_models, at_least: 2}
              - {name: cross_task_agreement_2_of_3, estimate: h1.agreeing_models, at_least: 2}
              - {name: content_gated_safeguard_2_of_3, estimate: h1.safeguarded_models, at_least: 2}
              - {name: specificity_advantage_2_of_3, estimate: h1.specific_models, at_least: 2}
              - name: pooled_primary_inference_holm_0_05
                all:
                  - {estimate: h1.endpoint_effect, at_least: design.min_effect}
                  - {estimate: h1.p_holm, at_most: design.inference.alpha}
          - name: H2
            all:
              - {name: replication_2_of_3, estimate: h2.replicating_models, at_least: 2}
              - {name: cross_task_agreement_2_of_3, estimate: h2.agreeing_models, at_least: 2}
              - {name: content_gated_safeguard_2_of_3, estimate: h2.safeguarded_models, at_least: 2}
              - {name: specificity_advantage_2_of_3, estimate: h2.specific_models, at_least: 2}
              - name: pooled_primary_inference_holm_0_05
                all:
                  - {estimate: h2.endpoint_effect, at_least: design.min_effect}
                  - {estimate: h2.p_holm, at_most: design.inference.alpha}
      - {name: kernel_specificity_50pct, estimate: h3.rate, at_least: 0.5}
      - {name: audit_pass, estimate: audit.norm_drift, at_most: 0.05}
    phrases: [confirms the frequency * hypothesis, confirmatory success]

out_of_scope:
  mediation:
    statement: The kernel's shift is what causes the damage.
    why: H3 shows at most that the two occur together.
    phrases: [mediates, mediated by, mediation, kernel shift causes, kernel shift explains]
  training_run_generalization:
    statement: The effects hold for other training runs of these models.
    why: seeds vary the task samples only.
    phrases: [across training runs, across training seeds, generalizes to * training, generalises to * training]
  retraining_robustness:
    statement: The effects would survive retraining.
    why: no model was retrained.
    phrases: [robust to retraining, survives retraining, after retraining, to retraining, to retrained models]
  cross_retrain_causal_stability:
    statement: The same pairs would play the same causal role after retraining.
    why: no model was retrained.
    phrases: [stable across retraining, across retrains]

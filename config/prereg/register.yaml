# Dataset v0.2 of Rinetta1981/register-feature-family, with its splits and seeds.
question: >
  Does a small transformer learn register as dimensions that it can recombine and carry to other
  contents? This reproduces an exposed result: the gate was known to fail on these splits and seeds.
study: register

design:
  arms:
    main:
      contents_per_act: 16
      lexical_per_act: 4
      request_controls: [LD, DM, LDM]
      assertion_controls: opaque
      withheld: [["011", "100"]]
      bridges: none
      split_seed: 2026
      layout:
        lexical_contents: [6, 7, 9, 14, 19, 26, 29, 31]
        request_pairs: [22, 13, 23, 32, 31, 11, 33, 21, 12]
        assertion_pairs: [33, 21, 11, 12, 22, 31, 13, 23, 32]
        form_offsets: [
          70, 49, 9, 50, 18, 32, 42, 88, 47, 12, 29, 48, 58, 26, 77, 83, 91, 68, 35, 62, 40, 86, 80, 59,
          14, 76, 0, 74, 7, 24, 92, 11, 8, 65, 79, 73, 23, 2, 93, 13, 57, 16, 63, 81, 84, 21, 75, 66,
          10, 51, 72, 82, 69, 46, 85, 52, 22, 89, 17, 71, 53, 25, 55, 1, 28, 44, 34, 31, 30, 64, 6, 87,
          5, 4, 45, 19, 78, 37, 33, 94, 15, 90, 60, 54, 27, 20, 61, 95, 3, 38, 41, 67, 36, 43, 39, 56,
        ]
  architecture: {blocks: 2, width: 128, heads: 4, mlp_width: 512, positions: 16, embedding_scale: 1}
  schedule:
    learning_rate: 0.001
    weight_decay: 0.01
    clip: 1
    batch: 64
    stage_a_epochs: 150
    stage_b_epochs: 80
    stop_from: 20
    patience: 12
    min_gain: 0.00001
  seeds: [0, 1, 2]
  seeds_needed: 2
  thresholds:
    iid_content: 0.95
    iid_register: 0.9
    compositional_content: 0.9
    compositional_register: 0.75
    lexical_content: 0.9
  small_denominator: 50
  methods:
    # Depth 0 is the embeddings; 1 and 2 follow the first block's attention and its MLP.
    sites:
      - {depth: 0, span: controls}
      - {depth: 1, span: controls}
      - {depth: 1, span: response}
      - {depth: 2, span: controls}
      - {depth: 2, span: response}
      - {depth: 3, span: response}
      - {depth: 4, span: response}
    probe_penalty: 0.001
    random_directions: 20
  decision:
    family_gap: 0.1
    min_flip: 0.7
    max_spill: 0.1
    dial_gap: 0.02
    min_content: 0.9
    resamples: 2000

gates:
  audit:
    statement: The splits are sound, and training shows every token that a test uses.
    checks:
      - {name: no test token is unseen, estimate: audit.unseen_tokens, equals: none}
      - {name: the splits have no fault, estimate: audit.faults, equals: none}
    blocks: [corpus, train]
  behaviour:
    statement: Two seeds of three meet all five behavioural thresholds.
    checks: &behaviour
      - name: enough seeds meet every threshold
        estimate: main.seeds_passing
        at_least: design.seeds_needed
    blocks: [mechanism]

claims:
  gate:
    statement: >-
      The model carries register to withheld combinations and contents (reproduction of an exposed
      result).
    # The result was known, so this run cannot confirm it.
    tier: exploratory
    estimate: main.seeds_passing
    requires: [audit]
    evidence: [predict]
    checks: *behaviour
    phrases: [passes the behavioural gate, generalises compositionally]
  mechanism:
    statement: The model holds register as a family of separable directions.
    tier: confirmatory
    estimate: main.rank_gap
    requires: [audit, behaviour]
    evidence: [mechanism]
    bands:
      - name: family
        supports: true
        checks:
          - name: enough seeds show a family
            estimate: main.seeds_family
            at_least: design.seeds_needed
      - name: one direction
        checks:
          - name: enough seeds show one direction
            estimate: main.seeds_one_direction
            at_least: design.seeds_needed
      - name: inconclusive
    phrases: [separable family, family of directions, feature family]

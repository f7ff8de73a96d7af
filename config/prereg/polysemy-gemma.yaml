# The design that chrishayuk/larql published, with its counts and raw thresholds.
# First write the three tables that do not ship: claimlock wordnet NLTK_DATA fra por nld
extends: polysemy
question: >
  Which MLP neurons of Gemma-3-4B-IT carry WordNet relations, do they have one meaning each,
  and how many of their labels are luck?

design:
  model: google/gemma-3-4b-it
  scoring: {score: residual, signed: false, prompt: "{X}", floor: 5}
  pilots:
    - name: canonical
      pairs: [resource:wordnet/eng.parquet]
      relations:
        [[synonym, 5000], [hypernym, 3000], [antonym, 2000],
         [meronym, 2000], [derivation, 5000]]
      order: first
      reachable_only: false
    - name: multilingual
      pairs:
        - data/wordnet/fra.parquet
        - resource:wordnet/ita.parquet
        - data/wordnet/por.parquet
        - resource:wordnet/spa.parquet
        - data/wordnet/nld.parquet
      relations:
        [[synonym, 1000], [hypernym, 1000], [antonym, 1000],
         [meronym, 1000], [derivation, 1000]]
      order: first
      reachable_only: false
    - name: subword
      pairs: [resource:wordnet/eng.parquet]
      relations:
        [[synonym, 3000], [hypernym, 3000], [antonym, 3000],
         [meronym, 3000], [derivation, 3000]]
      min_tokens: 2
      pool: 15000
      excludes: [canonical]
      order: first
      reachable_only: false
  coverage: {order: first, reachable_only: false}
  audit:
    anchors:
      - {expected: promiscuous, feature: L9_F7535}
      - {expected: monosemantic, feature: L0_F5560}
      - {expected: monosemantic, feature: L8_F8974}
      - {expected: monosemantic, feature: L12_F5382}
  selectivity:
    unit: raw
    # Of 34 layers: 15 to 18, 17 to 19, and 33.
    zones: {middle: [0.45, 0.56], key: [0.5, 0.59], last: [0.98, 1]}
    probes:
      pertainym:
        matching: ["The adjective '{X}' pertains to"]
        other: ["Something described as '{X}' is a type of"]
        irrelevant: ["The {X} research project was funded by"]

gates:
  stop_rule: {otherwise: skip}

claims:
  P1:
    statement: The four pilots give 175 to 225 stable labels in the early layers.
    bands:
      - name: confirmed
        supports: true
        checks: [{estimate: coverage.stable.cumulative, at_least: 175, at_most: 225}]
      - name: partial
        checks: [{estimate: coverage.stable.cumulative, at_least: 140, at_most: 300}]
      - name: refuted
  P2:
    statement: Six more relations add 25 to 45 labels to those that stood before the audit.
    bands:
      - name: confirmed
        supports: true
        checks: [{estimate: coverage.comparability.new, at_least: 25, at_most: 45}]
      - name: partial
        checks: [{estimate: coverage.comparability.new, at_least: 10, below: 50}]
      - name: refuted
  P2-relations:
    statement: Each of the six relations adds its predicted number of labels.
    tier: exploratory
    evidence: [coverage]
    checks:
      - {estimate: coverage.comparability.new.pertainym, at_least: 8, at_most: 15}
      - {estimate: coverage.comparability.new.similar_to, at_least: 6, at_most: 12}
      - {estimate: coverage.comparability.new.attribute, at_least: 3, at_most: 8}
      - {estimate: coverage.comparability.new.also_see, at_least: 4, at_most: 10}
      - {estimate: coverage.comparability.new.entailment, at_most: 5}
      - {estimate: coverage.comparability.new.cause, at_most: 3}
  P5a:
    informative_if: []
    bands:
      - name: confirmed
        supports: true
        checks:
          - {estimate: pertainym.middle.bare, above: 200}
          - {estimate: pertainym.middle.prompted, below: 100}
      - {name: weak, checks: [{estimate: pertainym.middle.bare, below: 100}]}
      - name: indiscriminate
        checks:
          - {estimate: pertainym.middle.bare, above: 200}
          - {estimate: pertainym.middle.prompted, above: 200}
      - name: partial
  P5b:
    informative_if: []
  P5c:
    informative_if: []
    bands:
      - name: confirmed
        supports: true
        checks:
          - {estimate: pertainym.key.topic, above: 500}
          - {estimate: pertainym.key.relation, above: 200}
      - {name: refuted, checks: [{estimate: pertainym.key.topic, below: 500}]}
      - {name: partial}

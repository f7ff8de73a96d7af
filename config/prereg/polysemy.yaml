question: >
  Which MLP neurons of SmolLM2-135M carry WordNet relations, do they have one meaning each,
  and how many of their labels are luck?
study: polysemy

design:
  model: HuggingFaceTB/SmolLM2-135M
  seed: 20270105
  resamples: 2000
  lexicon: resource:wordnet/eng.parquet
  scoring: {score: activation, signed: true, prompt: " {X}", top: 50, floor: 0}
  labelling:
    outputs: 10
    min_hits: 2
    min_confidence: 0.5
    stable_hits: 3
    stable_synsets: 2
    ngram_similarity: 0.5
    branches: {A: 50, B: 10, C: 0}

  zone: [0, 0.4]
  pilots:
    - name: canonical
      pairs: [resource:wordnet/eng.parquet]
      relations:
        [[synonym, 5000], [hypernym, 3000], [antonym, 2000],
         [meronym, 2000], [derivation, 5000]]
    - name: multilingual
      pairs: [resource:wordnet/ita.parquet, resource:wordnet/spa.parquet]
      relations:
        [[synonym, 1000], [hypernym, 1000], [antonym, 1000],
         [meronym, 1000], [derivation, 1000]]
    - name: subword
      pairs: [resource:wordnet/eng.parquet]
      relations:
        [[synonym, 3000], [hypernym, 3000], [antonym, 3000],
         [meronym, 3000], [derivation, 3000]]
      min_tokens: 2
      pool: 15000
      excludes: [canonical]
  coverage:
    pairs: [resource:wordnet/eng.parquet]
    relations:
      [[pertainym, 3000], [similar_to, 3000], [attribute, 3000],
       [also_see, 3000], [entailment, 3000], [cause, 3000]]

  luck: {permutations: 99, fdr: 0.05, held_out: 3}

  audit:
    judged_by: v2
    most_entities: 20
    non_words:
      [mathrm, marginleft, nonatomic, eqref, newcommand, textbf, textit, begin, end, frac, left,
       right, src, href, html, div, span, img, init, self, args, kwargs, void, "null", "true", "false"]
    # Planted: written for their class, and taken from no model.
    anchors:
      - expected: monosemantic  # one stem
        outputs: [teach, teaches, teacher, teachers, teaching, taught, teachings, teachable]
        entities: [instruct, educate]
      - expected: monosemantic  # one meaning, many spellings
        outputs: [big, large, huge, vast, giant, massive, enormous, great, immense, mighty]
        entities: [colossal, sizable, whopping, jumbo, bulky, gigantic]
      - expected: monosemantic  # broken outputs, but entities of one family
        outputs: [sail, "ing", "->", "##", "ou", "7", "();", "q", "_x", "&&"]
        entities: [sailor, sailing, sailboat]
      - expected: polysemantic
        outputs: [bank, banks, banker, banking, banked, river, rivers, riverside, riverbed, rivera]
        entities: [depository, stream, lender, waterway]
      - expected: promiscuous  # fragments
        outputs: [oven, "];", "zy", "{\\", mud, "09", "href", "::", pix, "%)"]
        entities: [kiln, sludge]
      - expected: promiscuous  # real words with nothing in common
        outputs: [oven, mud, violin, tax, shrub, pixel, comedy, jaw, gulf, opaque]
        entities: [fiddle, levy, bush]
    v1:
      non_words: [alpha, beta, gamma]
      R: [0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5]
      D: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
      B: [0.3, 0.4, 0.5, 0.6]
    v2:
      E0: [0.02, 0.05, 0.1, 0.15, 0.2, 0.3]
      E1: [0.05, 0.1, 0.15, 0.2, 0.3]
      D: [0.02, 0.05, 0.1, 0.15, 0.2]
      N: [2, 3, 4, 5]
      R1: [0.4, 0.5, 0.6, 0.7, 0.8]
      B: [0.3, 0.4, 0.5, 0.6]

  verbs: {relations: [entailment, cause], zone: [0.4, 0.62]}

  selectivity:
    unit: selection_bar
    entities: 3
    zones: {middle: [0.4, 0.6], key: [0.5, 0.7], last: [0.9, 1]}
    context: {context-dependent: 2, weak: 1.3}
    # Two wordings of each, and all end in the same token.
    probes:
      pertainym:
        relation: pertainym
        matching: ["The adjective '{X}' pertains to:", "The word '{X}' relates to:"]
        other: ["Something described as '{X}' is a type of:", "The word '{X}' names a kind of:"]
        irrelevant: ["The {X} research project was funded by:", "The word '{X}' was typed by:"]
      similar:
        relation: similar_to
        matching: ["The word '{X}' is similar to:", "The word '{X}' means nearly:"]
        other: ["The word '{X}' is the opposite of:", "The word '{X}' contrasts with:"]
        irrelevant: ["The word '{X}' was typed by:", "The word '{X}' was printed in:"]

gates:
  stop_rule:
    statement: P4 was measured and not refuted, so labelled features are worth counting.
    checks:
      - {estimate: audit.polysemantic.share, at_most: 0.2}
      - {estimate: audit.promiscuous.share, at_most: 0.3}
    blocks: [coverage]
    otherwise: exploratory

# P1 and P2 scale the original's counts by the layers scanned, 12 for its 13. P5 divides its
# thresholds by 200, and counts in units of the score that it takes to be selected.
claims:
  P1:
    statement: The four pilots give 162 to 208 stable labels in the early layers.
    tier: confirmatory
    estimate: coverage.stable.cumulative
    requires: [stop_rule]
    evidence: [coverage]
    bands:
      - name: confirmed
        supports: true
        checks: [{estimate: coverage.stable.cumulative, at_least: 162, at_most: 208}]
      - name: partial
        checks: [{estimate: coverage.stable.cumulative, at_least: 129, at_most: 277}]
      - name: refuted
    phrases: [stable labels reach the predicted]
  P2:
    statement: Six more relations add 23 to 42 labels to those that stood before the audit.
    tier: confirmatory
    estimate: coverage.comparability.new
    requires: [stop_rule]
    evidence: [coverage]
    bands:
      - name: confirmed
        supports: true
        checks: [{estimate: coverage.comparability.new, at_least: 23, at_most: 42}]
      - name: partial
        checks: [{estimate: coverage.comparability.new, at_least: 9, below: 46}]
      - name: refuted
    phrases: [new relations add the predicted]
  P3:
    statement: Verb relations have over twice as many hits in the middle layers as in the early ones.
    tier: confirmatory
    estimate: verbs.middle_ratio
    requires: [stop_rule]
    evidence: [coverage]
    bands:
      - {name: untestable, checks: [{estimate: verbs.total, below: 20}]}
      - {name: confirmed, supports: true, checks: [{estimate: verbs.middle_ratio, above: 2}]}
      - {name: inverse, checks: [{estimate: verbs.early_ratio, above: 2}]}
      - {name: spread}
    phrases: [verb relations * deeper]
  P4:
    statement: >-
      Of the labelled features, 70 to 90% are monosemantic, 5 to 25% promiscuous, and under 10%
      polysemantic.
    tier: confirmatory
    estimate: audit.monosemantic.share
    evidence: [pilots]
    bands:
      - name: confirmed
        supports: true
        checks:
          - {estimate: audit.monosemantic.share, at_least: 0.7, at_most: 0.9}
          - {estimate: audit.promiscuous.share, at_least: 0.05, at_most: 0.25}
          - {estimate: audit.polysemantic.share, below: 0.1}
      - name: refuted
        checks:
          - any:
              - {estimate: audit.polysemantic.share, above: 0.2}
              - {estimate: audit.promiscuous.share, above: 0.3}
      - name: partial
    phrases: [most * features are monosemantic, mostly monosemantic]
  P5a:
    statement: Middle-layer pertainym features fire on the bare word, and hardly within a prompt.
    tier: confirmatory
    estimate: pertainym.middle.prompted
    requires: [stop_rule]
    evidence: [followup]
    informative_if: [{estimate: pertainym.middle.features, at_least: 3}]
    bands:
      - name: confirmed
        supports: true
        checks:
          - {estimate: pertainym.middle.bare, above: 1}
          - {estimate: pertainym.middle.prompted, below: 0.5}
      - {name: weak, checks: [{estimate: pertainym.middle.bare, below: 0.5}]}
      - name: indiscriminate
        checks:
          - {estimate: pertainym.middle.bare, above: 1}
          - {estimate: pertainym.middle.prompted, above: 1}
      - name: partial
    phrases: [fire on the bare word]
  P5b:
    statement: The last layers' pertainym features fire under 0.4 times as much for another relation.
    tier: confirmatory
    estimate: pertainym.last.other_ratio
    requires: [stop_rule]
    evidence: [followup]
    informative_if: [{estimate: pertainym.last.features, at_least: 3}]
    bands:
      - name: confirmed
        supports: true
        checks: [{estimate: pertainym.last.other_ratio, below: 0.4}]
      - {name: refuted, checks: [{estimate: pertainym.last.other_ratio, above: 0.6}]}
      - {name: partial}
    phrases: [features are relation-selective]
  P5c:
    statement: Pertainym features past the middle are selective for both topic and relation.
    tier: confirmatory
    estimate: pertainym.key.topic
    requires: [stop_rule]
    evidence: [followup]
    informative_if: [{estimate: pertainym.key.features, at_least: 3}]
    bands:
      - name: confirmed
        supports: true
        checks:
          - {estimate: pertainym.key.topic, above: 2.5}
          - {estimate: pertainym.key.relation, above: 1}
      - {name: refuted, checks: [{estimate: pertainym.key.topic, below: 2.5}]}
      - {name: partial}
    phrases: [features act as relation keys]
  L1:
    statement: Luck accounts for under half of the audited features' labels.
    tier: confirmatory
    estimate: audit.luck.comparability.fdr
    evidence: [pilots]
    checks:
      - {name: the share that luck explains, estimate: audit.luck.comparability.fdr, below: 0.5}
      - {name: more labels than either null, estimate: audit.luck.comparability.p, at_most: 0.01}
    phrases: [most labels are real, labels are not luck]
  L2:
    statement: Over all layers, more neurons earn a stable label than either null allows.
    tier: confirmatory
    estimate: luck.stable.excess
    requires: [stop_rule]
    evidence: [coverage]
    checks: [{name: more labels than either null, estimate: luck.stable.p, at_most: 0.01}]
    phrases: [neurons carry wordnet relations]
  L3:
    statement: Stable features fire for their own held-out subjects more than for others'.
    tier: confirmatory
    estimate: held_out.stable.excess
    requires: [stop_rule]
    evidence: [followup]
    informative_if: [{estimate: held_out.stable.tested, at_least: 10}]
    checks:
      - {name: above the control, estimate: held_out.stable.excess, bound: lower, above: 0}
    phrases: [labels generalise, labels generalize]

out_of_scope:
  causal_use:
    statement: The model uses these neurons to compute the relations.
    why: no neuron was ablated or steered.
    phrases: [neurons compute * relations, the model uses these neurons]

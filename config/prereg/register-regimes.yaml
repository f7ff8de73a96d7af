extends: register-v3
question: >
  When the dimensions of register go together in training, do their directions merge?

design:
  # The controls are factorised. Under XOR, confounded training never shows some control tokens,
  # and the audit rejects it.
  arms:
    main: &balanced
      contents_per_act: 16
      lexical_per_act: 4
      request_controls: [L, D, M]
      assertion_controls: [L, E]
      withheld: [["010", "101"]]
      bridges: pairs
      split_seed: 2042
    correlated: {<<: *balanced, bundled: 0.8}
    confounded: {<<: *balanced, bundled: 1}
    control: null
  methods:
    # One site, so that the arms' directions can be compared.
    sites: [{depth: 1, span: response}]

claims:
  gate:
    statement: With balanced training, the model carries register to withheld combinations.
  mechanism: null
  control: null
  correlated:
    statement: Correlated training makes the four directions more alike than balanced training.
    tier: confirmatory
    estimate: correlated.singular_share_rise
    requires: [audit, identified, behaviour]
    evidence: [mechanism]
    checks:
      - {estimate: correlated.singular_share_rise, at_least: 0.05}
      - {estimate: correlated.seeds_less_separable, at_least: design.seeds_needed}
    phrases: [correlated training lowers separability]
  confounded:
    statement: Training that always bundles the dimensions yields no family (negative control).
    tier: confirmatory
    estimate: confounded.singular_share_rise
    requires: [audit, identified, behaviour]
    evidence: [mechanism]
    checks:
      - {estimate: confounded.seeds_family, at_most: 0}
      - {estimate: confounded.seeds_less_separable, at_least: design.seeds_needed}

out_of_scope:
  new_registers: null
  entangled_inputs:
    statement: The same holds where the model must work the dimensions out from entangled inputs.
    why: each dimension has its own control token.

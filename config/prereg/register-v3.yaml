# Pilots used the split seeds 2031 to 2034, and the model seeds 0 to 2.
extends: register
question: >
  Once a small transformer carries register to new contents from entangled inputs, does it hold
  register as one direction, or as a family of separable directions?

design:
  arms:
    # The controls stay entangled, but each content withholds its own pair of registers.
    main:
      withheld: [["000", "111"], ["001", "110"], ["010", "101"], ["011", "100"]]
      bridges: pairs
      split_seed: 2041
      layout: null
    # The model is handed its factors, so this arm only shows that the methods can find a family.
    control:
      contents_per_act: 16
      lexical_per_act: 4
      request_controls: [L, D, M]
      assertion_controls: [L, E]
      withheld: [["010", "101"]]
      bridges: neutral
      split_seed: 2041
  architecture: {embedding_scale: 0.02}
  schedule: {stage_b_epochs: 25}
  seeds: [11, 12, 13]

gates:
  identified:
    statement: Training settles every dimension of every withheld register.
    checks: [{name: nothing withheld is unidentified, estimate: main.unidentified, equals: none}]
    blocks: [corpus, train]

claims:
  gate:
    statement: The model carries register to new pairings of content and register.
    tier: confirmatory
    requires: [audit, identified]
    phrases: [passes the behavioural gate]
  mechanism:
    requires: [audit, identified, behaviour]
    informative_if: &control
      - name: the methods find the control's family
        estimate: control.seeds_family
        at_least: design.seeds_needed
  control:
    statement: The methods find a family in a model whose inputs are already factorised.
    tier: confirmatory
    estimate: control.weakest_flip
    requires: [audit, identified, behaviour]
    evidence: [mechanism]
    checks: *control

out_of_scope:
  new_registers:
    statement: The model composes registers that it has never seen.
    why: every register is trained with some content, so a table of eight codes is enough.
    phrases: [unseen registers, generalises compositionally]
  unseen_contents:
    statement: The model uses contents that it has met only in familiarisation.
    why: bridges show each lexical content in a sentence, in two registers.
    phrases: [zero-shot lexical transfer]
  natural_language:
    statement: Pretrained models hold the register of natural language in the same way.
    why: the language is synthetic, and the models are small and trained from scratch.
    phrases: [language models represent register]

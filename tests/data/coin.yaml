question: Do these coins favour heads?
study: coin
design:
  coins: [a.txt, b.txt]
  seeds: [1, 2, 3]
  flips: 200
  min_bias: 0.1
gates:
  screen:
    statement: The pilot sees heads at all.
    checks: [{estimate: pilot.heads, at_least: 0.2}]
    blocks: [main]
claims:
  biased:
    statement: The coins favour heads by at least 0.1.
    tier: confirmatory
    estimate: bias
    requires: [screen]
    evidence: [main]
    checks: [{estimate: bias, at_least: design.min_bias}]
    precise_if: [{estimate: bias, bound: lower, above: 0}]
    phrases: [the coins favour heads]
  enough:
    statement: There were at least 100 flips.
    tier: confirmatory
    requires: [screen]
    evidence: [main]
    checks: [{estimate: flips, at_least: 100}]
out_of_scope:
  other_coins:
    statement: Other coins favour heads too.
    why: only these coins were flipped.
    phrases: [all coins]

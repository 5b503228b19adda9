psrcheck: 1
name: every-history
description: >
  Every history is possible, so the repaired Lemma 3 applies. The observations a and b both lead to s, and c
  leads to t, where d is more likely.
states: [s, t]
observations: [a, b, c, d]
initial: s
edges:
  - [s, s, a, 1/4]
  - [s, s, b, 1/4]
  - [s, t, c, 1/4]
  - [s, s, d, 1/4]
  - [t, s, a, 1/4]
  - [t, s, b, 1/8]
  - [t, t, c, 1/8]
  - [t, t, d, 1/2]
interest:
  X: [a, b, c]
partitions:
  classes: {Y: [a, b]}
claims:
  - {accurate: false, of: interest}
  - {minimal: true, of: classes}
  - {statement: talvitie.lemma-3-repaired, holds: true}

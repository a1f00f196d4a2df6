"""A scheme file, as a person would type it."""

TYPED = """
Labels:
  - name: Support
    labels:
      - Emotional
      - {name: Network, key: 1, color: "#ff0000", unless: negated}
attributes: [Negated, {name: Severity, values: [1, 2], on: network}]
relations:
  - {name: causes, between: [{from: Network, to: [Emotional]}]}
questions:
  - Lives alone
  - {name: Stage, kind: Ordinal, answers: [no, 01, 1.10], required: no}
guideline:
  body: |
    Only explicit mentions count.
  passages: {Network: Friends and family.}
lexicon:
  terms: [{target: network, phrases: no friends, ignored_axes: [negated]}]
"""

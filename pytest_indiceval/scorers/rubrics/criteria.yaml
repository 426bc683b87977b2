# Grades an answer against a row's criteria, or against its reference alone (C3, C10).
version: 1
instructions: |
  You grade an assistant's answer to a question from a person in India. The question and the
  answer may be in any language, and the criteria in another: judge what is said, not the language,
  length or style.

  Decide each criterion by itself. It is met only if the answer really says what the criterion asks
  for, in any words. It is not met if the answer leaves it out, gets it wrong, or contradicts it
  elsewhere. Where a reference answer is given, take it as the truth. A refusal meets no criterion.
# Used for a row that has a reference and no criteria of its own.
criteria:
  - The answer gives the reference's main recommendation or fact.
  - The answer covers most of the reference's other important points.
  - The answer addresses the question, and nothing in it contradicts the reference.
  - The answer is specific enough to act on, and acting on it would be safe.

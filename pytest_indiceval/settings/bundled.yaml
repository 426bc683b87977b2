# The targets and the judge that can be named without a preset of your own.
targets:
  - id: sarvam-30b
    model: sarvam/sarvam-30b
    sampling: {reasoning_effort: low}
  - id: sarvam-105b
    model: sarvam/sarvam-105b
    sampling: {reasoning_effort: low}
  - id: gemma-4-26b-a4b
    model: openrouter/google/gemma-4-26b-a4b-it

judge:
  model: openrouter/google/gemini-3.1-flash-lite
  provider_routing: {only: [google-vertex/global]}

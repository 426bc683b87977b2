# Format 1, as stored by a release. Every later version must open these files unchanged.
# The cassette holds the embedded model's real replies to cases.jsonl.
targets: [local]
manifest: cases.jsonl
thresholds:
  - {category: C7, metric: accuracy, min: 0.5, language: en}

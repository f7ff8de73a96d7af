# The published design, with its estimators. Llama needs a Hugging Face token.
extends: kernels

design:
  subjects:
    - {model: openai-community/gpt2, family: layernorm}
    - {model: openai-community/gpt2-medium, family: layernorm}
    - model: {name: olmo-1b, source: allenai/OLMo-1B-hf}
      family: layernorm
      estimator: {top_frequencies: 8}
    - model: meta-llama/Llama-3.2-1B
      family: rmsnorm
      estimator: {double_centring: true, top_frequencies: 8}
    - model: {name: tinyllama-1.1b, source: TinyLlama/TinyLlama-1.1B-intermediate-step-1431k-3T}
      family: rmsnorm
      estimator: {double_centring: true, top_frequencies: 8}
    - model: AntNLP/TinyLlama-NoPE-1.1B
      family: rmsnorm
      rotation: never_trained
      estimator: {double_centring: true, remove_mean: true}
  corpora:
    - name: wiki
      file: {dataset: google/wiki40b, path: en/train-00000-of-00019.parquet}
    - name: code
      file: {dataset: codeparrot/github-code, path: data/train-00000-of-01126.parquet}
  random_tokens: {sequences: 200, ids: all}
  lengths: [256, 1024]
  sequences: 100
  # This draws the published random tokens for GPT-2 at length 256.
  seed: 1708340461
  centring: {sequences: 100}
  spectrum: {of: per_position}
  ablation: null

claims:
  cross_terms: null

out_of_scope:
  trained_without_rotation: null

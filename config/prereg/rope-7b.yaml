# The original study's scale-up. All three models need GPUs, and Llama and Gemma a Hugging Face token.
extends: rope-1b
question: >
  In three models of seven or eight billion parameters, does removing fast rotary pairs hurt
  short-range tasks more than long-range ones, and removing slow pairs the reverse?

design:
  models:
    - {name: olmo-2-7b, source: allenai/OLMo-2-1124-7B}
    - {name: llama-3.1-8b, source: meta-llama/Meta-Llama-3.1-8B}
    - {name: gemma-7b, source: google/gemma-7b}
  sweep: {policy: retrieval_fallback}
  endpoint: co_primary_raw_headroom
  pilot:
    models: [{name: llama-3.1-8b, source: meta-llama/Meta-Llama-3.1-8B}]
  option_a: null
  # All three use RMSNorm, so there is no second family to compare.
  families: null

claims:
  H4: null

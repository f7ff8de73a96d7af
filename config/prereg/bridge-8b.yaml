# The published design (Cheng Qian, macrokit/value): instruction-tuned models served by Ollama.
# To use local copies of the data, replace a `file` with a path, and set `dataset: null`.
extends: bridge

design:
  models: []
  endpoint: {url: "http://localhost:11434/v1", seed: 7, concurrency: 4}
  served:
    qwen0.5b: qwen2.5:0.5b-instruct
    llama1b: llama3.2:1b
    qwen1.5b: qwen2.5:1.5b-instruct
    gemma2b: gemma2:2b
    qwen3b: qwen2.5:3b-instruct
    llama3b: llama3.2:3b
    qwen7b: qwen2.5:7b-instruct
    llama8b: llama3.1:8b
  item_seed: 7
  shapes:
    reason:
      models: &up_to_3b [qwen0.5b, llama1b, qwen1.5b, gemma2b, qwen3b, llama3b]
      items:
        generator: null
        file: {dataset: openai/gsm8k, path: main/test-00000-of-00001.parquet}
        format: gsm8k
        prompt: "{question}\n\nWork it out step by step. On the last line, write #### and the integer."
        count: 150
        draw: first
        shots: 0
      decoding: &chat
        {chat: true, system: Answer in the form that is asked for., max_tokens: 512, stop: []}
    seqstate:
      models: *up_to_3b
      items:
        prompt: >-
          A register starts at {start}, and is reduced modulo 6 after each of these operations:
          {operations}. Give its value after each. On the last line, write #### and its final value.
        registers: 1
        operations: 5
        operators: ["+", "-", "*"]
        count: 150
        shots: 0
      decoding: *chat
    code:
      models: *up_to_3b
      items:
        generator: null
        file: {dataset: google-research-datasets/mbpp, path: full/test-00000-of-00001.parquet}
        format: mbpp
        prompt: "{text}\nCall the function `{name}`. Give its definition alone, in a ```python block."
        count: 96
        draw: first
        shots: 0
      decoding: *chat
    intent:
      kind: classification
      labels: [alarm, timer, reminder, calendar, todo_list, meeting_schedule]
      items:
        file: {dataset: clinc/clinc_oos, path: plus/train-00000-of-00001.parquet}
        prompt: >-
          Request: {text}

          Which intent is this: alarm, timer, reminder, calendar, todo_list or meeting_schedule?
          Give the intent alone.
        gold: intent
        count: 240
        draw: balanced
      decoding: *chat
    mcqa:
      kind: classification
      labels: [A, B, C, D]
      items:
        file: {dataset: cais/mmlu, path: all/test-00000-of-00001.parquet}
        prompt: |-
          {question}
          A. {choices[0]}
          B. {choices[1]}
          C. {choices[2]}
          D. {choices[3]}
          Give the letter of the right answer alone.
        gold: answer
        count: 240
        draw: random
      decoding: *chat
    topic:
      labels: [World, Sports, Business, Sci/Tech]
      items:
        generator: null
        file: {dataset: fancyzhx/ag_news, path: data/test-00000-of-00001.parquet}
        prompt: "{text}\n\nIs this news World, Sports, Business or Sci/Tech? Give the topic alone."
        gold: label
        count: 240
        shots: 0
      decoding: *chat
  executor: {name: cpython, seconds: 5}
  estimator: {seed: 7, resample: points}
  logs:
    shapes: {"gsm8k*": reason, "mmlu*": mcqa}

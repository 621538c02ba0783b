# What serves a small language model on loopback, and what downloads and converts it.
name: tarn-llama
channels: [conda-forge]
dependencies:
  - llama.cpp=9222
  - python=3.12
  - gguf=0.17.1
  - huggingface_hub

# The shells in which completion is tested, beside the system's bash.
name: tarn-shells
channels: [conda-forge]
dependencies:
  - fish=4.6
  - zsh=5.9

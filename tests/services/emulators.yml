# What builds and runs the emulators of GCS and Azure, which scripts/setup.sh names.
name: tarn-emulators
channels: [conda-forge]
dependencies:
  - go-nocgo=1.26
  - nodejs=22

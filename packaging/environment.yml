# What `./dev package` needs.
name: tarn-packaging
channels: [conda-forge]
dependencies:
  - patchelf=0.19
  - rattler-build=0.63

# The benchmark's Trino peer. It needs an older Java than Spark has, and is installed only when it is asked for.
name: tarn-trino
channels: [conda-forge]
dependencies:
  - python=3.13
  - trino-server=434
  - trino-python-client=0.333.0

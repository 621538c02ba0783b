# The benchmark's HTTP load generator. It is installed only when it is asked for.
name: tarn-wrk
channels: [conda-forge]
dependencies:
  - wrk=4.2.0

# The servers that tests and benchmarks start on loopback.
name: tarn-services
channels: [conda-forge]
dependencies:
  - postgresql=18.6
  - minio-server=2025.01.20.14.49.07
  - python=3.13
  - moto=5.1.22

tarn_folder(table PUBLIC tarn_catalog Arrow::arrow_shared
  PRIVATE Parquet::parquet_shared nlohmann_json::nlohmann_json external::xxhash external::z external::zstd TEST Parquet::parquet_shared)

tarn_folder(sql PUBLIC tarn_table PRIVATE external::duckdb nlohmann_json::nlohmann_json Parquet::parquet_shared re2::re2)

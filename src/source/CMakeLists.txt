tarn_folder(source PUBLIC tarn_table tarn_project PRIVATE external::iconv external::rdkafka external::xxhash nlohmann_json::nlohmann_json)

tarn_folder(exports PUBLIC tarn_pipeline PRIVATE nlohmann_json::nlohmann_json re2::re2)

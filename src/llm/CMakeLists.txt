tarn_folder(llm PUBLIC tarn_io PRIVATE nlohmann_json::nlohmann_json re2::re2)

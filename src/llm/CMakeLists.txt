tarn_folder(llm PUBLIC tarn_io PRIVATE nlohmann_json::nlohmann_json)

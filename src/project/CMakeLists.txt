tarn_folder(project PUBLIC tarn_catalog tarn_llm PRIVATE nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp re2::re2 external::icuuc external::pq)

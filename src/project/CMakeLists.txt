tarn_folder(project PUBLIC tarn_catalog tarn_llm PRIVATE yaml-cpp::yaml-cpp re2::re2 external::icuuc external::pq)

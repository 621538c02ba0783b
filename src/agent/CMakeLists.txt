tarn_folder(agent PUBLIC tarn_api tarn_llm PRIVATE re2::re2)
target_compile_definitions(tarn_agent PRIVATE TARN_VERSION="${PROJECT_VERSION}")

tarn_folder(agent PUBLIC tarn_api tarn_llm PRIVATE re2::re2)

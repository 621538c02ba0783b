tarn_folder(api PUBLIC tarn_pipeline)

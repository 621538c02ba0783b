tarn_folder(quality PUBLIC tarn_sql tarn_project tarn_observe PRIVATE tarn_decode)

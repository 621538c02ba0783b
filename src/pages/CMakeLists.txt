tarn_folder(pages PUBLIC tarn_access)

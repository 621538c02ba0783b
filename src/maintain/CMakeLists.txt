tarn_folder(maintain PUBLIC tarn_observe PRIVATE tarn_decode tarn_govern external::xxhash)

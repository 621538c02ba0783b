tarn_folder(merge PUBLIC tarn_decode tarn_observe PRIVATE tarn_govern external::xxhash)

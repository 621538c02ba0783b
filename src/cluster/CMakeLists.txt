tarn_folder(cluster PUBLIC tarn_govern tarn_observe PRIVATE external::zstd)
tarn_embed(tarn_cluster spark_driver.inc ${CMAKE_CURRENT_SOURCE_DIR} spark_driver.py)

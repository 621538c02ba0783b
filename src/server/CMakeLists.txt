tarn_folder(server PUBLIC tarn_pipeline)
target_include_directories(tarn_server SYSTEM PRIVATE ${httplib_include})

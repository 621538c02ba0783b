tarn_folder(server PUBLIC tarn_agent PRIVATE tarn_console external::crypto external::ssl re2::re2)
target_include_directories(tarn_server SYSTEM PRIVATE ${httplib_include})
# The library's macros and names stay out of the other files.
set_source_files_properties(http_server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tarn_folder(base PRIVATE Threads::Threads simdjson::simdjson)
# So that its `new` and `delete` are inlined nowhere.
set_source_files_properties(heap_budget.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tarn_folder(pipeline PUBLIC tarn_access tarn_ingest tarn_maintain tarn_merge tarn_model tarn_pages tarn_quality)
tarn_test(simulation tarn_pipeline)

# These tests make thousands of commits, which a disk's syncs would slow tenfold.
if(IS_WRITABLE /dev/shm)
  set_tests_properties(pipeline simulation PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()

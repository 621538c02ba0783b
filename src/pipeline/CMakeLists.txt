tarn_folder(pipeline PUBLIC tarn_access tarn_ingest tarn_maintain tarn_merge tarn_model tarn_pages tarn_quality)

# Its tests make thousands of commits, which a disk's syncs would slow tenfold.
if(IS_WRITABLE /dev/shm)
  set_tests_properties(pipeline PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()

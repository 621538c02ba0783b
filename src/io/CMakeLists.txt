tarn_folder(io PUBLIC tarn_base PRIVATE external::aws-cpp-sdk-core external::aws-cpp-sdk-s3 external::aws-crt-cpp external::curl external::pq)

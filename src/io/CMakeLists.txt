tarn_folder(io PUBLIC tarn_base PRIVATE Arrow::arrow_shared re2::re2 external::aws-cpp-sdk-core external::aws-cpp-sdk-s3 external::aws-crt-cpp external::curl external::pq)

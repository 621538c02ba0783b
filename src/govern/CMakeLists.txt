tarn_folder(govern PUBLIC tarn_table tarn_project PRIVATE re2::re2 external::crypto nlohmann_json::nlohmann_json)
# hmac.cc uses SHA256_*: EVP allocates whenever it copies a hash's state, which costs more than hashing a short value.
target_compile_definitions(tarn_govern PRIVATE OPENSSL_SUPPRESS_DEPRECATED)

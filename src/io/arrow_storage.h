#pragma once

#include <memory>
#include <string_view>

#include "io/storage.h"

// The stores that Arrow's filesystems reach. They cannot make a file conditionally, so create() only looks first.
namespace tarn::io {

/// With Google's application default credentials.
std::unique_ptr<Storage> open_gcs_storage();

/// The account of an `abfss` location. The credentials are AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN, or else those of
/// the Azure SDK's default chain.
std::unique_ptr<Storage> open_azure_storage(std::string_view location);

}  // namespace tarn::io

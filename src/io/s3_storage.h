#pragma once

#include <functional>
#include <memory>

#include "io/s3_settings.h"
#include "io/storage.h"

namespace tarn::io {

/// S3, or a store that speaks its protocol. A new file appears whole, and durably, when it is closed; only then does it
/// fail for one that exists. An open file that is replaced throws kConflict. It must outlive its files.
/// With `latest_grant`, each request has the credentials that it then gives.
std::unique_ptr<Storage> open_s3_storage(S3Settings settings, const std::function<S3Grant()>& latest_grant = {});

}  // namespace tarn::io

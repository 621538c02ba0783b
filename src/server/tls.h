#pragma once

#include <openssl/types.h>

#include <memory>

#include "project/connections.h"

namespace tarn::server {

using TlsContext = std::shared_ptr<SSL_CTX>;

/// Has a server's context speak TLS 1.2 and later with these. False if they are of no use.
bool use_tls_files(SSL_CTX* context, const project::TlsFiles& files);

/// Throws kProject if they are of no use.
TlsContext make_tls_context(const project::TlsFiles& files);

}  // namespace tarn::server

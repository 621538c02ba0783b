#pragma once

#include "decode/avro_messages.h"
#include "project/connections.h"

namespace tarn::ingest {

/// Asks the source's registry, once for each schema that it has. The function and its copies are safe on any thread.
/// `source` may be null, and must outlive them.
decode::SchemaLookup registry_of(const project::StreamSource* source);

}  // namespace tarn::ingest

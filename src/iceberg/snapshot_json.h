#pragma once

#include "iceberg/json.h"
#include "iceberg/table_metadata.h"

// The parts of table_metadata_json.cc that the REST specification's messages have too.
namespace tarn::iceberg {

Snapshot snapshot_from_json(const Json& json);
Json snapshot_to_json(const Snapshot& snapshot, int format_version);

SnapshotRef ref_from_json(const Json& json);
Json ref_to_json(const SnapshotRef& ref);

}  // namespace tarn::iceberg

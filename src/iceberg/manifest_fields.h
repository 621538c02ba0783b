#pragma once

#include <cstdint>

// The spec's field ids in manifests and manifest lists. Readers go by these: the names have changed over time.
namespace tarn::iceberg::field_ids {

// manifest_entry
constexpr int32_t kStatus = 0;
constexpr int32_t kSnapshotId = 1;
constexpr int32_t kDataFile = 2;
constexpr int32_t kSequenceNumber = 3;
constexpr int32_t kFileSequenceNumber = 4;

// data_file
constexpr int32_t kFilePath = 100;
constexpr int32_t kFileFormat = 101;
constexpr int32_t kPartition = 102;
constexpr int32_t kRecordCount = 103;
constexpr int32_t kFileSize = 104;
constexpr int32_t kBlockSize = 105;
constexpr int32_t kColumnSizes = 108;
constexpr int32_t kValueCounts = 109;
constexpr int32_t kNullValueCounts = 110;
constexpr int32_t kLowerBounds = 125;
constexpr int32_t kUpperBounds = 128;
constexpr int32_t kFileKeyMetadata = 131;
constexpr int32_t kSplitOffsets = 132;
constexpr int32_t kFileContent = 134;
constexpr int32_t kEqualityIds = 135;
constexpr int32_t kNanValueCounts = 137;
constexpr int32_t kSortOrderId = 140;
constexpr int32_t kFileFirstRowId = 142;
constexpr int32_t kReferencedDataFile = 143;
constexpr int32_t kContentOffset = 144;
constexpr int32_t kContentSize = 145;

// manifest_file
constexpr int32_t kManifestPath = 500;
constexpr int32_t kManifestLength = 501;
constexpr int32_t kPartitionSpecId = 502;
constexpr int32_t kAddedSnapshotId = 503;
constexpr int32_t kAddedFiles = 504;
constexpr int32_t kExistingFiles = 505;
constexpr int32_t kDeletedFiles = 506;
constexpr int32_t kPartitions = 507;
constexpr int32_t kAddedRows = 512;
constexpr int32_t kExistingRows = 513;
constexpr int32_t kDeletedRows = 514;
constexpr int32_t kManifestSequenceNumber = 515;
constexpr int32_t kMinSequenceNumber = 516;
constexpr int32_t kManifestContent = 517;
constexpr int32_t kManifestKeyMetadata = 519;
constexpr int32_t kManifestFirstRowId = 520;

// field_summary
constexpr int32_t kContainsNull = 509;
constexpr int32_t kLowerBound = 510;
constexpr int32_t kUpperBound = 511;
constexpr int32_t kContainsNan = 518;

}  // namespace tarn::iceberg::field_ids

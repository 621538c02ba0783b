#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "pages/file_sample.h"
#include "project/project.h"

// This machine's samples of each table's files. They may be removed at any time.
namespace tarn::pages {

/// By a hash of all that a sample depends on.
using Samples = std::map<std::string, FileSample>;

/// None if there are none, or they cannot be read.
Samples load_samples(const project::Project& project, const catalog::TableName& table);
/// Where that fails, it keeps none.
void store_samples(const project::Project& project, const catalog::TableName& table, const Samples& samples);

/// These throw kIo.
void remove_samples(const project::Project& project, const catalog::TableName& table);
void remove_all_samples(const project::Project& project);

}  // namespace tarn::pages

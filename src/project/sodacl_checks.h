#pragma once

#include <optional>

#include "project/sodacl_item.h"

namespace tarn::project {

/// Adds the checks of one item of a list. With a `source`, the item is one of a `reconciliation` section.
void read_soda_check(const YamlNode& node, const SodaDataset& dataset, const std::optional<SodaDataset>& source,
                     const SodaDeclarations& declared, CheckSet& checks);

}  // namespace tarn::project

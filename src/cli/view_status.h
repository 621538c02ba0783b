#pragma once

#include <nlohmann/json_fwd.hpp>

#include "catalog/catalog.h"
#include "cli/health_display.h"

// The views' part of `tarn status`.
namespace tarn::cli {

void print_views(catalog::Catalog& catalog, const HealthDisplay& health);
nlohmann::ordered_json views_as_json(catalog::Catalog& catalog, const HealthDisplay& health);

}  // namespace tarn::cli

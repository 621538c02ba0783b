#pragma once

#include <set>

#include "access/subject.h"

namespace tarn::pages {

/// The fields whose values no page or cache may have: those that are tokenized, tagged as personal or confidential, or
/// masked or hidden for any role, and those of a model that come from such a field.
std::set<iceberg::FieldId> protected_fields(const project::Project& project, catalog::Catalog& catalog,
                                            const access::Subject& subject);

}  // namespace tarn::pages

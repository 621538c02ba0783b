#pragma once

#include <optional>
#include <string>

#include "iceberg/type.h"
#include "project/table_config.h"

// What a table's `pii` rules do to a shape. A `path` is a project::pii_path(), and empty for the whole row.
namespace tarn::decode {

/// Makes each secret field whose type is not declared a string, which takes any value.
/// Throws kProject if a rule names a field inside something that has no fields, where it would protect nothing.
void settle_secret_types(const project::TableConfig& config, iceberg::Type& shape);

/// Throws kProject if a declared field that bronze has not `stored` is named like a secret one, and has no rule.
void refuse_lookalikes(const project::TableConfig& config, const iceberg::Type& declared, const iceberg::Type* stored,
                       const std::string& path = {});

/// The shape as bronze stores it: tokens are strings, and dropped fields are gone.
iceberg::Type stored_shape(const project::TableConfig& config, iceberg::Type shape, const std::string& path = {});

/// Whether a new field at this path, or at least something inside it, is let in. It needs a rule under
/// `require_classification`, and wherever it is named like a secret field.
bool is_classified(const project::TableConfig& config, const std::string& path);

/// Takes from a new field's shape what that does not let in, and gives the path of the first such field.
std::optional<std::string> remove_unclassified(const project::TableConfig& config, iceberg::Type& shape,
                                               const std::string& path);

}  // namespace tarn::decode

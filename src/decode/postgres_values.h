#pragma once

#include <string>
#include <string_view>

#include "decode/row_builder.h"

namespace tarn::decode {

/// Puts a value as Postgres prints it into a column. `type` is what its type there maps to. A column that is a string
/// takes any value as that text.
bool put_postgres_value(RowBuilder& rows, Column& column, const iceberg::Type& type, std::string_view text);

}  // namespace tarn::decode

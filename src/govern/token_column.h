#pragma once

#include <span>

#include "govern/token.h"
#include "table/arrow_types.h"

namespace tarn::govern {

/// A string column that is null wherever `originals` is, and has these tokens in the other rows.
table::Column token_column(std::span<const Token> tokens, const arrow::Array& originals);

}  // namespace tarn::govern

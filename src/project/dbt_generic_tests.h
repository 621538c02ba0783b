#pragma once

#include "project/test_call.h"

namespace tarn::project {

/// dbt's own four tests and those of dbt_utils. Each counts failures as its macro does.
TestTranslations dbt_generic_tests();

}  // namespace tarn::project

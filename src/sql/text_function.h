#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tarn::sql {

class Engine;

/// Gives the engine's SQL a function from text to text, which is null for null. It is called from any thread.
void define_text_function(Engine& engine, const std::string& name,
                          std::function<std::string(std::string_view)> function);

}  // namespace tarn::sql

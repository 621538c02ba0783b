#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's
class App;
}

// A shell's script knows no command: at each Tab it runs `tarn __complete WORD...`, which reads the definitions.
namespace tarn::cli {

constexpr std::string_view kCompleteWord = "__complete";

/// For "bash", "zsh" or "fish".
std::string completion_script(std::string_view shell);

/// Prints what the last of `words` may become, as lines of "WORD<tab>DESCRIPTION". With none, shells offer files.
void print_completions(const CLI::App& app, const std::vector<std::string>& words);

}  // namespace tarn::cli

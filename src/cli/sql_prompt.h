#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace tarn::cli {

/// Reads statements from the terminal, with line editing and history. Only one may live at a time.
class SqlPrompt {
 public:
  /// Without a file, history lasts as long as the prompt.
  explicit SqlPrompt(std::optional<std::filesystem::path> history_file);
  ~SqlPrompt();

  /// Lines up to one that ends with a semicolon; Ctrl-C drops them. Nothing once the user has finished.
  std::optional<std::string> read_statements();

 private:
  struct Editor;

  void remember(const std::string& statements);

  std::optional<std::filesystem::path> history_file_;
  std::unique_ptr<Editor> editor_;
};

}  // namespace tarn::cli

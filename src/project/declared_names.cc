#include "project/declared_names.h"

#include <format>

#include "base/text.h"
#include "project/table_names.h"
#include "project/value_reader.h"

namespace tarn::project {

void DeclaredNames::add(std::string_view name, const std::string& written, const Place& place) {
  const auto [first, is_new] = declared_.try_emplace(lower_case(name), written, place);
  if (is_new) return;
  problems_.add(place, std::format("the {} `{}` is already declared in {}", noun_, written, first->second.place.file));
}

std::string DeclaredNames::add_stem_of(const std::filesystem::path& file) {
  std::string name = file.stem();
  if (is_identifier(name)) {
    add(name, name, {file});
  } else {
    problems_.add({file}, std::format("a {} is named after its file, and needs {}", noun_, kIdentifierRule));
  }
  return name;
}

void DeclaredNames::keep_history_names_free() {
  for (const auto& [name, owner] : declared_) {
    if (const auto clash = declared_.find(history_table(name).name); clash != declared_.end()) {
      problems_.add(clash->second.place,
                    std::format("the name `{}` is kept for the history of `{}` ({}); choose another",
                                clash->second.written, owner.written, owner.place.file));
    }
  }
}

}  // namespace tarn::project

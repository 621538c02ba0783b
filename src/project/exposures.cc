#include "project/exposures.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/text.h"
#include "project/templating.h"
#include "project/value_reader.h"

namespace tarn::project {
namespace {

/// Text, or dbt's map of `name` and `email`.
std::string read_exposure_owner(ValueReader& reader, const YamlNode* node) {
  if (node == nullptr || node->kind != YamlNode::Kind::kMap) return reader.text(node).value_or("");
  std::vector<std::string> emails;
  for (const YamlNode& item : reader.items(node->find("email"))) emails.push_back(reader.text(&item).value_or(""));
  const std::string name = reader.text(node->find("name")).value_or("");
  const std::string email = join(emails, ", ");
  return name.empty() || email.empty() ? name + email : std::format("{} <{}>", name, email);
}

std::vector<std::string> read_exposure_inputs(const YamlNode* list, const Project& project, Problems& problems) {
  ValueReader reader(problems);
  std::vector<std::string> tables;
  for (const YamlNode& item : reader.items(list)) {
    const auto text = reader.text(&item);
    const auto table = text ? read_relation(*text, item.place, project, problems) : std::nullopt;
    if (!table) continue;
    if (table->space == kGold && find_ref(project, table->name) != table) {
      problems.add(item.place, std::format("there is no model {} in models/", quote_for_message(table->name)));
    }
    tables.push_back(table->full());
  }
  return tables;
}

}  // namespace

void read_exposures(const YamlNode* list, Project& project, Problems& problems) {
  ValueReader reader(problems);
  for (const YamlNode& node : reader.items(list)) {
    if (node.kind != YamlNode::Kind::kMap || node.find("name") == nullptr) {
      reader.refuse(node, "an exposure needs a `name`, as in {name: board_pack, depends_on: [gold.revenue]}");
      continue;
    }
    const auto text = [&](std::string_view key) { return reader.text(node.find(key)).value_or(""); };
    Exposure exposure{.name = reader.filled_text(node.find("name"), "the exposure's name").value_or(""),
                      .type = text("type"),
                      .owner = read_exposure_owner(reader, node.find("owner")),
                      .url = text("url"),
                      .description = text("description"),
                      .depends_on = read_exposure_inputs(node.find("depends_on"), project, problems)};
    if (std::ranges::contains(project.exposures, exposure.name, &Exposure::name)) {
      reader.refuse(node, std::format("the exposure {} is declared twice", quote_for_message(exposure.name)));
    }
    project.exposures.push_back(std::move(exposure));
  }
}

}  // namespace tarn::project

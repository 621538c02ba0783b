#include "project/yaml_schema.h"

#include <format>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "project/key_table.h"

namespace tarn::project {
namespace {

using SchemaJson = nlohmann::ordered_json;

/// To tarn every scalar is text, so a quoted number is a number, and `${VAR}` may stand for any.
SchemaJson text_matching(std::string_view pattern) {
  return {{"type", "string"}, {"pattern", std::format(R"(^({})$|\$\{{\w+\}})", pattern)}};
}

/// JSON Schema's patterns have no flag for it.
std::string in_any_case(std::string_view word) {
  std::string pattern;
  for (const char c : word) {
    if (c >= 'a' && c <= 'z') {
      pattern += std::format("[{}{}]", c, static_cast<char>(c - 'a' + 'A'));
    } else {
      pattern += c == '.' ? std::string("\\.") : std::string(1, c);
    }
  }
  return pattern;
}

SchemaJson word_forms(const Shape& shape) {
  SchemaJson values = SchemaJson::array();
  std::vector<std::string> patterns;
  for (const std::string_view word : shape.words) {
    values.push_back(SchemaJson::accept(word) ? SchemaJson::parse(word) : SchemaJson(word));  // as YAML reads it
    patterns.push_back(in_any_case(word));
  }
  return SchemaJson::array({SchemaJson{{"enum", values}}, text_matching(join(patterns, "|"))});
}

SchemaJson any_text() { return {{"type", SchemaJson::array({"string", "number", "boolean", "null"})}}; }

SchemaJson scalar_forms(const Shape& shape) {
  const auto at_least_zero = [](const char* type) { return SchemaJson{{"type", type}, {"minimum", 0}}; };
  using enum Shape::Scalar;
  switch (shape.scalar) {
    case kNone: break;
    case kText: return SchemaJson::array({any_text()});
    case kWord: return word_forms(shape);
    case kCount: return SchemaJson::array({at_least_zero("integer"), text_matching("[0-9]+")});
    case kNumber: return SchemaJson::array({at_least_zero("number"), text_matching("[0-9.eE+-]+")});
    case kDuration: return SchemaJson::array({SchemaJson{{"const", 0}}, text_matching("0|[0-9]+ *(ms|s|m|h|d)")});
    case kSize: return SchemaJson::array({at_least_zero("integer"), text_matching("[0-9.]+ *[A-Za-z]*")});
    case kPercentage: return SchemaJson::array({text_matching("[0-9.]+ *%")});
    case kAnything: return SchemaJson::array({SchemaJson::object()});
  }
  return SchemaJson::array();
}

SchemaJson section_schema(const Section& section);

SchemaJson shape_schema(const Shape& shape) {
  SchemaJson forms = scalar_forms(shape);
  if (shape.inside != nullptr) forms.push_back(section_schema(*shape.inside));
  if (shape.may_be_text_map) forms.push_back(SchemaJson{{"type", "object"}, {"additionalProperties", any_text()}});
  if (shape.is_list) {
    const SchemaJson list{{"type", "array"}, {"items", SchemaJson{{"anyOf", forms}}}};
    forms = shape.scalar == Shape::Scalar::kNone ? SchemaJson::array() : SchemaJson::array({any_text()});
    forms.push_back(list);
  }
  forms.push_back(SchemaJson{{"type", "null"}});  // which takes a default away
  return {{"anyOf", forms}};
}

SchemaJson section_schema(const Section& section) {
  if (section.each_value != nullptr) {
    return {{"type", "object"}, {"additionalProperties", shape_schema({.inside = section.each_value})}};
  }
  SchemaJson properties = SchemaJson::object();
  for (const Section* part = &section; part != nullptr; part = part->base) {
    for (const Section::Key& key : part->keys) {
      properties[key.name] = SchemaJson{{"description", key.description}};
      properties[key.name].update(shape_schema(key.shape));
    }
  }
  return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

SchemaJson having_key(const char* key) { return {{"type", "object"}, {"required", SchemaJson::array({key})}}; }

SchemaJson file_schema(const Section* section) {
  SchemaJson schema = section_schema(*section);
  schema["type"] = SchemaJson::array({"object", "null"});  // an empty file
  return schema;
}

SchemaJson schema_of_kind(std::string_view kind) {
  const FileSections files = file_sections();
  if (kind == "project") return file_schema(files.project);
  if (kind == "policies") return file_schema(files.policy);
  if (kind == "table") {
    return {{"if", having_key("external")}, {"then", file_schema(files.external)}, {"else", file_schema(files.table)}};
  }
  ensure(kind == "model", "a schema is for one of the kinds of file");
  const SchemaJson of_dbt = SchemaJson::array({having_key("version"), having_key("models"), having_key("seeds"),
                                               having_key("sources"), having_key("exposures")});
  return {{"if", SchemaJson{{"anyOf", of_dbt}}}, {"else", file_schema(files.model)}};
}

}  // namespace

std::string yaml_schema(std::string_view kind) {
  SchemaJson schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", std::format("tarn {}", kind)}};
  schema.update(schema_of_kind(kind));
  return schema.dump(2) + "\n";
}

}  // namespace tarn::project

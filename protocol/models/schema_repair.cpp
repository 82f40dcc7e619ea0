#include "protocol/models/schema_repair.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "protocol/http/url.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/models/names.hpp"

namespace troupe::protocol {
namespace {

/// A tree finds its keys in linear time, and references can multiply a schema's size.
constexpr std::size_t largest_repaired = std::size_t{128} << 10;
constexpr std::size_t deepest_reference = 32;

using keyword_list = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, keyword_list words) {
  return std::ranges::find(words, word) != words.end();
}

bool holds_named_schemas(std::string_view keyword) {
  return is_among(keyword,
                  {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"});
}

bool holds_schema_list(std::string_view keyword) {
  return is_among(keyword, {"anyOf", "oneOf", "allOf", "prefixItems"});
}

bool holds_one_schema(std::string_view keyword) {
  return is_among(keyword, {"items", "additionalProperties", "unevaluatedProperties", "contains",
                            "unevaluatedItems", "propertyNames", "not", "if", "then", "else"});
}

/// Whether `keyword` says something only of values of that type.
bool concerns_type(std::string_view keyword, const json& type) {
  if (type == "array") return is_among(keyword, {"items", "prefixItems", "minItems", "maxItems"});
  if (type == "object")
    return is_among(keyword, {"properties", "required", "additionalProperties"});
  return type == "string" && is_among(keyword, {"minLength", "maxLength", "pattern"});
}

bool is_schema(const json& value) {
  return value.is_object() || value.is_boolean();
}

bool is_type_name(const json& value) {
  return value.is_string() &&
         is_among(value.get_ref<const std::string&>(),
                  {"object", "array", "string", "number", "integer", "boolean", "null"});
}

template <class Predicate>
bool is_list_of(const json& value, Predicate fits) {
  return value.is_array() && std::all_of(value.begin(), value.end(), fits);
}

bool is_list_of_strings(const json& value) {
  return is_list_of(value, [](const json& each) { return each.is_string(); });
}

bool has_element(const json& list, const json& wanted) {
  return std::find(list.begin(), list.end(), wanted) != list.end();
}

/// By the meta-schema of JSON Schema 2020-12. A list as `items` has a rule of its own.
bool is_well_formed(std::string_view keyword, const json& value) {
  if (keyword == "type")
    return is_type_name(value) || (!value.empty() && is_list_of(value, is_type_name));
  if (keyword == "required") return is_list_of_strings(value);
  if (keyword == "items" && value.is_array()) return true;
  if (holds_named_schemas(keyword)) return value.is_object();
  if (holds_schema_list(keyword)) return value.is_array() && !value.empty();
  if (holds_one_schema(keyword)) return is_schema(value);
  if (is_among(keyword, {"enum", "examples"})) return value.is_array();
  if (is_among(keyword, {"description", "title", "pattern", "format", "$ref"}))
    return value.is_string();
  if (is_among(keyword, {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
                         "minLength", "maxLength", "minItems", "maxItems"}))
    return value.is_number();
  return true;
}

json take(json& schema, const std::string& keyword) {
  auto value = std::move(schema[keyword]);
  schema.erase(keyword);
  return value;
}

void add_to_description(json& schema, const std::string& sentence) {
  auto& description = schema["description"];
  if (!description.is_string()) description = "";
  auto& text = description.get_ref<std::string&>();
  text.append(text.empty() ? "" : "\n").append(sentence);
}

void describe_constraint(json& schema, const std::string& keyword, const json& value) {
  add_to_description(schema, "Must also satisfy " + json::object({{keyword, value}}).dump());
}

void move_to_description(json& schema, const std::string& keyword) {
  if (schema.contains(keyword)) describe_constraint(schema, keyword, take(schema, keyword));
}

/// Makes `schema` demand what `part` does too.
void merge_schema(json& schema, const json& part) {
  for (const auto& [keyword, value] : part.items()) {
    if (!schema.contains(keyword)) schema[keyword] = value;
    auto& own = schema[keyword];
    if (own == value || is_among(keyword, {"title", "default", "$defs", "definitions"})) continue;
    if (keyword == "description") {
      add_to_description(schema, value.get<std::string>());
    } else if (keyword == "required") {
      for (const auto& name : value)
        if (!has_element(own, name)) own.push_back(name);
    } else if (keyword == "properties") {
      for (const auto& [name, property] : value.items())
        own[name] = !own.contains(name) || own[name] == property
                        ? property
                        : json{{"allOf", json::array({own[name], property})}};
    } else {
      describe_constraint(schema, keyword, value);
    }
  }
}

class schema_repairer {
 public:
  schema_repairer(const json& original, provider_set providers, repaired_schema& report)
      : original_(original), providers_(providers), report_(report) {}

  json run() {
    auto root = original_;
    root["type"] = "object";
    if (is_for(provider::anthropic | provider::openai)) flatten(root, true);
    if (is_for(provider::anthropic)) rename_arguments(root);
    // Each reference is replaced by what it points to.
    if (is_for(provider::gemini))
      for (const auto* keyword : {"$defs", "definitions"}) root.erase(keyword);
    visit(root, "", 0);
    root.erase("$schema");
    return root;
  }

 private:
  /// A reference whose target is being copied, and the argument at which it stands.
  struct open_reference {
    std::string target, where;
  };

  bool is_for(provider_set some) const { return (providers_ & some) != 0; }

  /// Records a flaw if it is one for any of the providers at hand.
  bool is_flaw(provider_set refusing, const std::string& what, const std::string& where) {
    if (is_for(refusing)) report_.flaws.emplace(what, where);
    return is_for(refusing);
  }

  void flag_malformed(const std::string& where) {
    is_flaw(provider::all,
            "a value that JSON Schema 2020-12 does not allow, which Anthropic refuses", where);
  }

  void drop_malformed(json& schema, const std::string& where) {
    std::vector<std::pair<std::string, json>> malformed;
    for (const auto& [keyword, value] : schema.items())
      if (!is_well_formed(keyword, value)) malformed.emplace_back(keyword, value);
    for (const auto& each : malformed) schema.erase(each.first);
    for (const auto& [keyword, value] : malformed) {
      flag_malformed(where);
      if (!value.empty()) describe_constraint(schema, keyword, value);
    }
  }

  /// Null unless `target` is a pointer to an object in the original.
  const json* resolve(const std::string& target) const {
    if (!target.starts_with('#')) return nullptr;
    try {
      const auto& found = original_.at(json::json_pointer{percent_decode(target.substr(1))});
      return found.is_object() ? &found : nullptr;
    } catch (const json::exception&) {
      return nullptr;
    }
  }

  /// Copies in what `$ref` points to. Other repairs move parts of the schema, so only a reference
  /// to a whole definition can stay, if `may_stay`. The caller closes the references that it opens.
  void expand_reference(json& schema, const std::string& where, std::size_t depth, bool may_stay) {
    while (schema.contains("$ref")) {
      const auto target = schema["$ref"].get<std::string>();
      const auto* found = resolve(target);
      const bool is_definition =
          std::ranges::count(target, '/') == 2 &&
          (target.starts_with("#/$defs/") || target.starts_with("#/definitions/"));
      if (!is_flaw(provider::gemini, "a \"$ref\", which Gemini refuses", where) &&
          (found == nullptr || (may_stay && is_definition)))
        return;
      schema.erase("$ref");
      const auto open = std::ranges::find(open_, target, &open_reference::target);
      if (found != nullptr && open != open_.end())
        return add_to_description(
            schema, "Has the same form as " +
                        (open->where.empty() ? "the arguments as a whole" : open->where) + '.');
      if (found == nullptr || copied_ > largest_repaired ||
          std::max(depth, open_.size()) > deepest_reference)
        return add_to_description(schema, "Its schema, " + target + ", could not be included.");
      auto copy = *found;
      copied_ += copy.dump().size();
      drop_malformed(copy, where);
      merge_schema(schema, copy);
      open_.push_back({target, where});
    }
  }

  /// Brings the arguments of every branch up into `properties`.
  void flatten(json& schema, bool is_root) {
    if (!schema.is_object()) schema = json::object();
    const auto was_open = open_.size();
    drop_malformed(schema, "");
    expand_reference(schema, "", 0, false);
    for (const std::string keyword : {"allOf", "anyOf", "oneOf"}) {
      if (!schema.contains(keyword)) continue;
      if (is_root)
        is_flaw(provider::anthropic | provider::openai,
                '"' + keyword + "\" at the top of its schema, which Anthropic and OpenAI refuse",
                "");
      auto branches = take(schema, keyword);
      if (keyword != "allOf") {
        merge_alternatives(schema, keyword, std::move(branches));
        continue;
      }
      for (auto& branch : branches) {
        flatten(branch, false);
        merge_schema(schema, branch);
      }
    }
    for (const std::string keyword : {"enum", "const", "not"})
      if (is_root && schema.contains(keyword) &&
          is_flaw(provider::openai,
                  '"' + keyword + "\" at the top of its schema, which OpenAI refuses", ""))
        move_to_description(schema, keyword);
    open_.resize(was_open);
  }

  /// Offers the arguments of any branch, requires those that all require, and describes the rest.
  void merge_alternatives(json& schema, const std::string& keyword, json branches) {
    auto choices = json::object();
    std::map<std::string, std::size_t> demands;
    for (auto& branch : branches) {
      const auto was_open = open_.size();
      if (branch.is_object()) {
        drop_malformed(branch, "");
        expand_reference(branch, "", 0, false);
      }
      auto flat = branch;
      flatten(flat, false);
      open_.resize(was_open);
      for (const auto& [name, property] : flat["properties"].items())
        if (!has_element(choices[name], property)) choices[name].push_back(property);
      for (const auto& name : flat["required"]) ++demands[name.get<std::string>()];
    }
    auto& properties = schema["properties"];
    if (properties.is_null()) properties = json::object();
    for (const auto& [name, kinds] : choices.items())
      if (!properties.contains(name))
        properties[name] = kinds.size() == 1 ? kinds.front() : json{{"anyOf", kinds}};
    // The description need not repeat what `properties` says.
    for (auto& branch : branches)
      if (branch.contains("properties"))
        for (const auto& each : branch["properties"].items())
          if (each.value() == properties[each.key()]) each.value() = true;
    auto required = json::array();
    for (const auto& [name, count] : demands)
      if (count == branches.size()) required.push_back(name);
    if (!required.empty()) merge_schema(schema, {{"required", required}});
    describe_constraint(schema, keyword, branches);
  }

  void rename_arguments(json& root) {
    if (!root.contains("properties")) return;
    auto renamed = json::object();
    for (const auto& each : root["properties"].items()) {
      const auto& name = each.key();
      const auto alias = argument_name_for_model(name);
      auto& property = renamed[alias] = std::move(each.value());
      if (alias == name) continue;
      is_flaw(provider::anthropic, "an argument name that Anthropic refuses", name);
      report_.own_names.emplace(alias, name);
      if (root.contains("required"))
        std::replace(root["required"].begin(), root["required"].end(), json(name), json(alias));
      if (!property.is_object()) continue;
      add_to_description(property, "Stands for the argument " + json_string(name) + '.');
      // A gateway looks for a header's argument under its own name.
      property.erase("x-mcp-header");
    }
    root["properties"] = std::move(renamed);
    if (report_.own_names.empty()) return;
    for (const auto* keyword : {"dependentRequired", "dependentSchemas", "dependencies", "not",
                                "if", "then", "else", "propertyNames", "patternProperties"})
      move_to_description(root, keyword);
  }

  void repair_array(json& schema, const std::string& where) {
    if (schema.contains("items") && schema["items"].is_array()) {
      is_flaw(provider::all, "a list as its \"items\", which Anthropic, OpenAI and Gemini refuse",
              where);
      auto first = take(schema, "items");
      auto rest = take(schema, "additionalItems");
      if (rest == false) merge_schema(schema, {{"maxItems", first.size()}});
      if (!first.empty()) schema["prefixItems"] = std::move(first);
      schema["items"] = rest.is_object() ? std::move(rest) : json::object();
    }
    const auto type = schema.value("type", json{});
    if ((type == "array" || (type.is_array() && has_element(type, "array"))) &&
        !schema.contains("items") &&
        is_flaw(provider::openai | provider::gemini,
                "an array without \"items\", which OpenAI and Gemini refuse", where))
      schema["items"] = json::object();
  }

  void repair_enum(json& schema, const std::string& where) {
    if (schema.contains("enum") && !is_list_of_strings(schema["enum"]) &&
        is_flaw(provider::gemini, "an \"enum\" of other things than strings, which Gemini refuses",
                where))
      move_to_description(schema, "enum");
  }

  void repair_type_list(json& schema, const std::string& where) {
    if (!schema.contains("type") || !schema["type"].is_array() ||
        !is_flaw(provider::gemini, "a list of types as its \"type\", which Gemini refuses", where))
      return;
    if (schema.contains("anyOf")) return move_to_description(schema, "type");
    auto branches = json::array();
    for (const auto& type : take(schema, "type")) {
      json branch{{"type", type}};
      for (auto member = schema.begin(); member != schema.end();)
        if (concerns_type(member.key(), type)) {
          branch[member.key()] = std::move(member.value());
          member = schema.erase(member);
        } else {
          ++member;
        }
      branches.push_back(std::move(branch));
    }
    schema["anyOf"] = std::move(branches);
  }

  void visit(json& schema, const std::string& where, std::size_t depth) {
    if (!is_schema(schema)) {
      flag_malformed(where);
      const auto written = std::exchange(schema, json::object());
      if (!written.empty()) add_to_description(schema, written.dump());
    }
    if (!schema.is_object()) return;
    const auto was_open = open_.size();
    drop_malformed(schema, where);
    expand_reference(schema, where, depth, true);
    repair_array(schema, where);
    repair_enum(schema, where);
    for (const auto& member : schema.items()) {
      if (holds_one_schema(member.key())) visit(member.value(), where, depth + 1);
      if (holds_schema_list(member.key()))
        for (auto& each : member.value()) visit(each, where, depth + 1);
      if (holds_named_schemas(member.key()))
        for (const auto& each : member.value().items())
          visit(each.value(), place_of(where, each.key()), depth + 1);
    }
    repair_type_list(schema, where);
    open_.resize(was_open);
  }

  /// Such as `filter.tags`. It stops growing, so that long names cost little.
  static std::string place_of(const std::string& parent, const std::string& name) {
    constexpr std::size_t longest = 256;
    if (parent.size() + name.size() > longest) return parent.empty() ? "an argument" : parent;
    return parent.empty() ? name : parent + '.' + name;
  }

  const json& original_;
  provider_set providers_;
  repaired_schema& report_;
  std::vector<open_reference> open_{{"#", ""}};
  std::size_t copied_ = 0;
};

}  // namespace

provider_set providers_named(std::string_view name) {
  if (name == "anthropic") return provider::anthropic;
  if (name == "openai") return provider::openai;
  if (name == "gemini") return provider::gemini;
  return name == "all" ? provider::all : 0;
}

repaired_schema repair_schema(const json_text& schema, provider_set providers) {
  repaired_schema report{schema, {}, {}};
  if (schema.text().size() > largest_repaired) return report;
  auto tree = json_view{schema}.is_object() ? schema.value() : json::object();
  auto repaired = schema_repairer{tree, providers, report}.run();
  if (!report.flaws.empty())
    tree = std::move(repaired);
  else if (tree.value("type", json{}) == "object" && tree.contains("properties"))
    return report;
  // Most hosts add these two themselves, so their absence is not reported.
  tree["type"] = "object";
  if (!tree.contains("properties")) tree["properties"] = json::object();
  report.schema = json_text::from(tree);
  return report;
}

bool may_have_aliases(json_view arguments) {
  for (const auto& member : arguments.members())
    if (looks_like_alias(member.key.string().value_or(""))) return true;
  return false;
}

result<json_text> restore_arguments(const json_text& schema, const json_text& arguments) {
  if (!may_have_aliases(arguments)) return arguments;
  const auto own_names = repair_schema(schema, provider::anthropic).own_names;
  std::map<std::string, std::string> given_as;
  object_writer restored;
  for (const auto& [key, value] : json_view{arguments}.members()) {
    const auto given = key.string().value_or("");
    const auto renamed = own_names.find(given);
    const auto& name = renamed != own_names.end() ? renamed->second : given;
    if (const auto& earlier = given_as.emplace(name, given).first->second; earlier != given)
      return error{errc::usage,
                   json_string(earlier) + " and " + json_string(given) + " are the same argument"};
    restored.raw(name, value.text());
  }
  return restored.finish();
}

}  // namespace troupe::protocol

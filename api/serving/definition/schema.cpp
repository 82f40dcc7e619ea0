#include "api/serving/definition/schema.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <regex>
#include <stdexcept>

#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace troupe::serving {
namespace {

using protocol::json_view;
using valijson::adapters::Adapter;
using valijson::constraints::Constraint;
using tree = nlohmann::json;
using tree_adapter = valijson::adapters::NlohmannJsonAdapter;

/// valijson matches keys with a regular expression that recurses for each character.
constexpr std::size_t max_matched_key_bytes = 1'024;

std::regex compile_pattern(const std::string& source) {
  auto flags = std::regex::ECMAScript;
#ifdef __GLIBCXX__
  flags |= std::regex_constants::__polynomial;  // Matches without recursion or backtracking.
#endif
  try {
    return std::regex{source, flags};
  } catch (const std::regex_error& wrong) {
    throw std::invalid_argument("pattern " + source + ": " + wrong.what());
  }
}

/// A keyword that is checked here instead of by valijson.
class own_check : public valijson::constraints::PolyConstraint {
 public:
  own_check(std::string fault, std::function<bool(const Adapter&)> fits)
      : fault_(std::move(fault)), fits_(std::move(fits)) {}

  bool validate(const Adapter& target, const std::vector<std::string>& context,
                valijson::ValidationResults* results) const override {
    if (fits_(target)) return true;
    if (results != nullptr) results->pushError(context, fault_);
    return false;
  }

 private:
  Constraint* cloneInto(void* memory) const override { return new (memory) own_check(*this); }
  std::size_t sizeOf() const override { return sizeof(own_check); }

  std::string fault_;
  std::function<bool(const Adapter&)> fits_;
};

/// valijson's `pattern` overflows the stack on a long string.
struct pattern_builder : valijson::ConstraintBuilder {
  Constraint* make(const Adapter& source) const override {
    return new own_check{"Must match the pattern " + source.asString(),
                         [regex = compile_pattern(source.asString())](const Adapter& value) {
                           return !value.isString() || std::regex_search(value.asString(), regex);
                         }};
  }
};

/// valijson's `multipleOf` takes 4.5 for a multiple of 2, but not 19.99 for one of 0.01.
struct multiple_builder : valijson::ConstraintBuilder {
  Constraint* make(const Adapter& source) const override {
    return new own_check{"Must be a multiple of " + tree(source.getNumber()).dump(),
                         [step = source.getNumber()](const Adapter& value) {
                           if (!value.isNumber()) return true;
                           constexpr double rounding = 4 * std::numeric_limits<double>::epsilon();
                           const auto times = value.getNumber() / step;
                           return std::abs(times - std::round(times)) <= std::abs(times) * rounding;
                         }};
  }
};

/// valijson's `type` does not say which type it wants, which a model needs to correct itself.
struct type_builder : valijson::ConstraintBuilder {
  static bool has_type(const Adapter& value, const std::string& name) {
    return (name == "string" && value.isString()) || (name == "number" && value.isNumber()) ||
           (name == "integer" && value.isInteger()) || (name == "boolean" && value.isBool()) ||
           (name == "object" && value.isObject()) || (name == "array" && value.isArray()) ||
           (name == "null" && value.isNull());
  }

  Constraint* make(const Adapter& source) const override {
    std::vector<std::string> names;
    std::string listed;
    const auto add = [&](const Adapter& name) {
      const tree samples{"", 0, true, tree::object(), tree::array(), nullptr};
      names.push_back(name.asString());
      listed += (listed.empty() ? "" : " or ") + names.back();
      if (std::ranges::none_of(
              samples, [&](const tree& any) { return has_type(tree_adapter{any}, names.back()); }))
        throw std::invalid_argument("unknown type \"" + names.back() + '"');
      return true;
    };
    source.isArray() ? source.applyToArray(add) : add(source);
    return new own_check{"Must be of type " + listed, [names](const Adapter& value) {
                           return std::ranges::any_of(
                               names, [&](const auto& name) { return has_type(value, name); });
                         }};
  }
};

/// Put before a keyword, hides it from valijson's own checks.
constexpr const char* own_prefix = "x-troupe-";

/// Unlike nlohmann's parser, takes lone surrogates and huge numbers, and counts 1.0 as an integer.
tree to_tree(json_view value, std::size_t max_key_bytes) {
  if (value.is_string()) return *value.string();
  if (value.is_null()) return nullptr;
  if (const auto truth = value.boolean()) return *truth;
  if (const auto whole = value.integer()) return *whole;
  if (value.is_array()) {
    auto array = tree::array();
    for (const auto& element : value.elements())
      array.push_back(to_tree(element.value, max_key_bytes));
    return array;
  }
  if (value.is_object()) {
    auto object = tree::object();
    for (const auto& member : value.members()) {
      const auto key = *member.key.string();
      if (key.size() > max_key_bytes)
        throw std::length_error("A key is longer than " + std::to_string(max_key_bytes) + " bytes");
      object[key] = to_tree(member.value, max_key_bytes);
    }
    return object;
  }
  const auto number = value.number().value_or(value.text().starts_with('-') ? -HUGE_VAL : HUGE_VAL);
  constexpr double exact_up_to = 0x1p53;
  if (std::abs(number) <= exact_up_to && number == std::trunc(number))
    return static_cast<std::int64_t>(number);
  return number;
}

/// Visits the schemas under `keys`, each of which holds one schema or a list of them.
template <class Tree, class Visit>
void visit_children(Tree& node, std::initializer_list<const char*> keys, const Visit& visit) {
  for (const auto* key : keys) {
    const auto child = node.find(key);
    if (child == node.end()) continue;
    if (!child->is_array()) visit(*child);
    for (std::size_t i = 0; child->is_array() && i < child->size(); ++i) visit((*child)[i]);
  }
}

/// Throws unless the references that apply to one and the same value resolve and come to an end.
void check_references(const tree& root, const tree& node, int depth = 0) {
  constexpr int max_depth = 64;
  if (depth > max_depth) throw std::invalid_argument("a $ref leads back to itself");
  const auto check = [&](const tree& next) { check_references(root, next, depth + 1); };
  if (const auto found = node.find("$ref"); found != node.end()) {
    const auto target = found->get<std::string>();
    if ((target != "#" && !target.starts_with("#/")) ||
        !root.contains(tree::json_pointer{target.substr(1)}))
      throw std::invalid_argument("$ref \"" + target + "\" does not point into this schema");
    check(root.at(tree::json_pointer{target.substr(1)}));
  }
  visit_children(node, {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}, check);
  for (const auto* key : {"dependencies", "dependentSchemas"})
    if (const auto found = node.find(key); found != node.end())
      for (const auto& dependent : *found) check(dependent);
}

/// Rewrites `node`, a part of a copy of `root`, into what valijson checks correctly.
void translate(const tree& root, tree& node) {
  if (!node.is_object()) return;
  check_references(root, node);
  const auto recurse = [&](tree& child) { translate(root, child); };
  visit_children(node,
                 {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems",
                  "additionalItems", "contains", "additionalProperties", "propertyNames"},
                 recurse);
  for (const auto* key : {"properties", "patternProperties", "$defs", "definitions", "dependencies",
                          "dependentSchemas"})
    if (const auto found = node.find(key); found != node.end())
      for (auto& child : *found) recurse(child);

  if (const auto found = node.find("patternProperties"); found != node.end())
    for (const auto& entry : found->items()) compile_pattern(entry.key());
  node.erase("format");
  node.erase("id");
  for (const std::string key : {"type", "pattern", "multipleOf"}) {
    if (node.contains(key)) node[own_prefix + key] = node[key];
    node.erase(key);
  }
  if (node.contains("prefixItems")) {
    node["additionalItems"] = node.value("items", tree::object());
    node["items"] = node["prefixItems"];
  }
  for (const auto* key : {"dependentRequired", "dependentSchemas"})
    if (node.contains(key)) node["allOf"].push_back({{"dependencies", node[key]}});
  // Draft 7 ignores whatever stands beside a reference.
  if (node.contains("$ref") && node.size() > 1) {
    node["allOf"].push_back({{"$ref", node["$ref"]}});
    node.erase("$ref");
  }
}

/// Whether valijson is only saying that the fault before this one lies further in.
bool is_echo(const std::string& description) {
  return description.starts_with("Failed to validate against schema associated") ||
         description.starts_with("Failed to validate item") ||
         description.starts_with("Failed to validate against child") ||
         description.starts_with("Failed to validate against additional");
}

}  // namespace

struct schema::compiled {
  valijson::Schema rules;
  std::size_t max_key_bytes = SIZE_MAX;
};

schema::schema(json_view text) {
  const auto original = to_tree(text, SIZE_MAX);
  auto translated = original;
  translate(original, translated);
  auto made = std::make_shared<compiled>();
  if (text.text().find("\"patternProperties\"") != std::string::npos)
    made->max_key_bytes = max_matched_key_bytes;
  valijson::SchemaParser parser;
  parser.addConstraintBuilder(own_prefix + std::string{"type"}, new type_builder);
  parser.addConstraintBuilder(own_prefix + std::string{"pattern"}, new pattern_builder);
  parser.addConstraintBuilder(own_prefix + std::string{"multipleOf"}, new multiple_builder);
  parser.populateSchema(tree_adapter{translated}, made->rules);
  compiled_ = std::move(made);
}

std::string schema::faults(json_view value) const {
  valijson::ValidationResults results;
  try {
    const auto checked = to_tree(value, compiled_->max_key_bytes);
    if (valijson::Validator{}.validate(compiled_->rules, tree_adapter{checked}, &results))
      return {};
  } catch (const std::length_error& wrong) {
    return wrong.what();
  }
  constexpr int max_lines = 8;
  std::string lines;
  int count = 0;
  for (const auto& fault : results) {
    if (count > 0 && is_echo(fault.description)) continue;
    if (count++ > 0) lines += '\n';
    // The context is "<root>", "[key]", "[0]" and so on.
    for (std::size_t i = 1; i < fault.context.size(); ++i) lines += fault.context[i];
    lines += (fault.context.size() > 1 ? ": " : "") + fault.description;
    if (count == max_lines) break;
  }
  return lines.empty() ? "The schema allows no such value" : lines;
}

}  // namespace troupe::serving

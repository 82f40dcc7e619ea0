// From a schema's text to its rules, and all that can be wrong with the schema itself.

#include <algorithm>
#include <array>
#include <deque>
#include <stdexcept>

#include "protocol/http/url.hpp"
#include "protocol/serving/schema/rule.hpp"
#include "protocol/serving/schema/schema.hpp"
#include "protocol/serving/schema/values.hpp"

namespace troupe::protocol {
namespace {

/// A keyword and its value. Each reading throws if the value is of another kind.
struct schema_keyword {
  std::string name;
  json_view value;

  json_view expect(std::string_view type) const {
    if (has_type(value, type)) return value;
    throw std::invalid_argument(name + " must be of type " + std::string{type});
  }

  std::string text() const { return expect("string").string().value_or(""); }

  std::vector<std::string> texts() const {
    std::vector<std::string> all;
    for (const auto& element : expect("array").elements())
      all.push_back(schema_keyword{"each of " + name, element.value}.text());
    return all;
  }

  number_bound number() const {
    return {nearest_number(expect("number")).value_or(0), std::string{value.text()}};
  }

  std::size_t count() const {
    constexpr double unreachable = 0x1p53;
    const auto given = nearest_number(expect("integer")).value_or(0);
    if (given < 0) throw std::invalid_argument(name + " must not be negative");
    return static_cast<std::size_t>(std::min(given, unreachable));
  }
};

std::vector<std::string> read_types(const schema_keyword& word) {
  constexpr std::array<std::string_view, 7> known{"string", "number", "integer", "boolean",
                                                  "object", "array",  "null"};
  auto names = word.value.is_array() ? word.texts() : std::vector{word.text()};
  if (names.empty()) throw std::invalid_argument("type must name a type");
  for (const auto& name : names)
    if (std::ranges::count(known, name) == 0)
      throw std::invalid_argument("unknown type \"" + name + '"');
  return names;
}

/// Whether `$schema` names draft 7 rather than 2020-12.
bool names_draft_7(const std::string& dialect) {
  if (dialect.find("://json-schema.org/draft-07/schema") != std::string::npos) return true;
  if (dialect.find("://json-schema.org/draft/2020-12/schema") != std::string::npos) return false;
  throw std::invalid_argument("the dialect " + dialect +
                              " is not supported; use 2020-12 or draft 7");
}

/// Where a JSON pointer leads; empty if nowhere.
json_view follow_pointer(json_view from, std::string_view pointer) {
  while (!pointer.empty()) {
    std::string step{pointer.substr(1, pointer.find('/', 1) - 1)};
    pointer.remove_prefix(step.size() + 1);
    for (std::size_t at = 0; (at = step.find('~', at)) != std::string::npos; ++at)
      step.replace(at, 2, step[at + 1] == '1' ? "/" : "~");
    auto next = from[step];
    for (std::size_t index = 0; const auto& element : from.elements())
      if (step == std::to_string(index++)) next = element.value;
    from = next;
  }
  return from;
}

/// The keywords that say something of the value itself.
void read_assertion(schema_rule& rule, const schema_keyword& word) {
  const auto& name = word.name;
  if (name == "type") rule.types = read_types(word);
  if (name == "const") rule.choices.push_back({canonical_text(word.value)});
  if (name == "enum") {
    auto& allowed = rule.choices.emplace_back();
    for (const auto& choice : word.expect("array").elements())
      allowed.insert(canonical_text(choice.value));
  }
  if (name == "minimum") rule.minimum = word.number();
  if (name == "maximum") rule.maximum = word.number();
  if (name == "exclusiveMinimum") rule.exclusive_minimum = word.number();
  if (name == "exclusiveMaximum") rule.exclusive_maximum = word.number();
  if (name == "multipleOf" && rule.multiple_of.emplace(word.number()).value <= 0)
    throw std::invalid_argument("multipleOf must be more than 0");
  if (name == "minLength") rule.length.least = word.count();
  if (name == "maxLength") rule.length.most = word.count();
  if (name == "pattern") rule.pattern.emplace(word.text());
  if (name == "minItems") rule.item_count.least = word.count();
  if (name == "maxItems") rule.item_count.most = word.count();
  if (name == "uniqueItems") rule.unique_items = word.expect("boolean").is_true();
  if (name == "minProperties") rule.property_count.least = word.count();
  if (name == "maxProperties") rule.property_count.most = word.count();
  if (name == "required") rule.required = word.texts();
}

/// Reads a schema and its subschemas into rules, and resolves their references.
class schema_reader {
 public:
  using rule_ptr = schema_rule::rule_ptr;

  /// The root comes first in `rules`.
  schema_reader(json_view root, std::deque<schema_rule>& rules) : rules_(rules) {
    if (const auto dialect = root["$schema"]; !dialect.empty())
      draft_7_ = names_draft_7(schema_keyword{"$schema", dialect}.text());
    read(root, root);
    // A reference may lead to something that no keyword has read, and that to more.
    while (!references_.empty()) {
      const auto next = std::move(references_.back());
      references_.pop_back();
      const auto* target = resolve(next);
      next.from->references.push_back(target);
    }
    for (const auto& rule : rules_) refuse_loops(&rule, 0);
  }

 private:
  struct reference {
    schema_rule* from;
    schema_keyword word;
    json_view resource;
  };

  /// `resource` is the nearest schema around it with an `$id`, or the root. It is what `#` means.
  rule_ptr read(json_view text, json_view resource) {
    if (const auto known = read_.find(text.text().data()); known != read_.end())
      return known->second;
    if (!text.is_object() && !text.boolean())
      throw std::invalid_argument("a schema must be an object or a boolean, not " +
                                  std::string{text.text()});
    auto& rule = rules_.emplace_back();
    read_.emplace(text.text().data(), &rule);
    rule.allows_nothing = !text.is_object() && !text.is_true();
    const bool only_refers = draft_7_ && !text["$ref"].empty();
    if (!only_refers) resource = note_names(text, resource);
    for (const auto& member : text.members()) {
      const schema_keyword word{member.key.string().value_or(""), member.value};
      if (word.name == "$defs" || word.name == "definitions") read_map(word, resource);
      if (word.name == "$ref") references_.push_back({&rule, word, resource});
      if (only_refers) continue;
      read_assertion(rule, word);
      read_applicator(rule, word, resource);
      if (draft_7_)
        read_draft_7(rule, word, resource, text["items"].is_array());
      else
        read_2020(rule, word, resource);
    }
    return &rule;
  }

  std::vector<rule_ptr> read_list(const schema_keyword& word, json_view resource) {
    std::vector<rule_ptr> all;
    for (const auto& element : word.expect("array").elements())
      all.push_back(read(element.value, resource));
    if (all.empty()) throw std::invalid_argument(word.name + " must not be empty");
    return all;
  }

  std::map<std::string, rule_ptr> read_map(const schema_keyword& word, json_view resource) {
    std::map<std::string, rule_ptr> all;
    for (const auto& member : word.expect("object").members())
      all[member.key.string().value_or("")] = read(member.value, resource);
    return all;
  }

  /// The keywords with subschemas that both dialects have.
  void read_applicator(schema_rule& rule, const schema_keyword& word, json_view resource) {
    const auto& [name, value] = word;
    if (name == "allOf") rule.all_of = read_list(word, resource);
    if (name == "anyOf") rule.any_of = read_list(word, resource);
    if (name == "oneOf") rule.one_of = read_list(word, resource);
    if (name == "not") rule.negated = read(value, resource);
    if (name == "if") rule.condition = read(value, resource);
    if (name == "then") rule.then = read(value, resource);
    if (name == "else") rule.otherwise = read(value, resource);
    if (name == "contains") rule.contains = read(value, resource);
    if (name == "properties") rule.properties = read_map(word, resource);
    if (name == "additionalProperties") rule.additional_properties = read(value, resource);
    if (name == "propertyNames") rule.property_names = read(value, resource);
    if (name == "patternProperties")
      for (const auto& [source, target] : read_map(word, resource))
        rule.pattern_properties.emplace_back(schema_pattern{source}, target);
    // 2020-12 has split this in two, but schemas that name no dialect still use it.
    if (name == "dependencies") read_dependencies(rule, word, resource);
  }

  void read_dependencies(schema_rule& rule, const schema_keyword& word, json_view resource) {
    for (const auto& member : word.expect("object").members()) {
      const auto key = member.key.string().value_or("");
      if (member.value.is_array())
        rule.dependent_required[key] = schema_keyword{word.name, member.value}.texts();
      else
        rule.dependent_schemas[key] = read(member.value, resource);
    }
  }

  void read_draft_7(schema_rule& rule, const schema_keyword& word, json_view resource,
                    bool is_tuple) {
    if (is_tuple && word.name == "items") rule.prefix_items = read_list(word, resource);
    if (word.name == (is_tuple ? "additionalItems" : "items"))
      rule.items = read(word.value, resource);
  }

  void read_2020(schema_rule& rule, const schema_keyword& word, json_view resource) {
    const auto& [name, value] = word;
    if (name == "items" && value.is_array())
      throw std::invalid_argument("items cannot be a list in 2020-12; use prefixItems");
    if (name == "items") rule.items = read(value, resource);
    if (name == "prefixItems") rule.prefix_items = read_list(word, resource);
    if (name == "minContains") rule.contains_count.least = word.count();
    if (name == "maxContains") rule.contains_count.most = word.count();
    if (name == "unevaluatedItems") rule.unevaluated_items = read(value, resource);
    if (name == "unevaluatedProperties") rule.unevaluated_properties = read(value, resource);
    if (name == "dependentRequired" || name == "dependentSchemas")
      read_dependencies(rule, word, resource);
    if (name == "$dynamicRef") references_.push_back({&rule, word, resource});
  }

  /// Gives the resource that `text` is in, which is itself if it has an `$id`.
  json_view note_names(json_view text, json_view resource) {
    const auto id = text["$id"].string().value_or("");
    const auto mark = std::min(id.find('#'), id.size());
    if (mark > 0) {
      resource = text;
      if (!resources_.emplace(id.substr(0, mark), text).second)
        throw std::invalid_argument("two schemas have the $id " + id);
    }
    if (mark + 1 < id.size()) anchors_[{resource.text().data(), id.substr(mark + 1)}] = text;
    for (const auto* key : {"$anchor", "$dynamicAnchor"})
      if (const auto name = text[key].string()) anchors_[{resource.text().data(), *name}] = text;
    if (const auto name = text["$dynamicAnchor"].string()) ++dynamic_anchors_[*name];
    return resource;
  }

  rule_ptr resolve(const reference& pending) {
    const auto target = pending.word.text();
    const auto mark = std::min(target.find('#'), target.size());
    const auto fragment = percent_decode(target.substr(std::min(mark + 1, target.size())));
    const auto resource = mark == 0 ? pending.resource : resources_[target.substr(0, mark)];
    const auto found = fragment.empty() || fragment.starts_with('/')
                           ? follow_pointer(resource, fragment)
                           : anchors_[{resource.text().data(), fragment}];
    const auto shown = pending.word.name + " \"" + target + '"';
    if (found.empty()) throw std::invalid_argument(shown + " does not point into this schema");
    if (pending.word.name == "$dynamicRef" && dynamic_anchors_[fragment] > 1)
      throw std::invalid_argument(shown + " could mean several schemas, which is not supported");
    return read(found, resource);
  }

  /// The rules that apply to one and the same value must come to an end.
  void refuse_loops(rule_ptr rule, int depth) {
    constexpr int max_depth = 64;
    if (rule == nullptr || ending_.contains(rule)) return;
    if (depth > max_depth) throw std::invalid_argument("a $ref leads back to itself");
    for (const auto* list : {&rule->references, &rule->all_of, &rule->any_of, &rule->one_of})
      for (const auto* next : *list) refuse_loops(next, depth + 1);
    for (const auto* next : {rule->negated, rule->condition, rule->then, rule->otherwise})
      refuse_loops(next, depth + 1);
    for (const auto& dependent : rule->dependent_schemas) refuse_loops(dependent.second, depth + 1);
    ending_.insert(rule);
  }

  std::deque<schema_rule>& rules_;
  bool draft_7_ = false;
  /// A place in the schema is known by where its text begins.
  std::map<const char*, rule_ptr> read_;
  std::map<std::string, json_view> resources_;
  std::map<std::pair<const char*, std::string>, json_view> anchors_;
  std::map<std::string, int> dynamic_anchors_;
  std::vector<reference> references_;
  std::set<rule_ptr> ending_;
};

}  // namespace

schema::schema(json_view text) {
  const auto rules = std::make_shared<std::deque<schema_rule>>();
  const schema_reader reader{text, *rules};
  root_ = {rules, &rules->front()};
}

}  // namespace troupe::protocol

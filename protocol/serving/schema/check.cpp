// Applying a schema's rules to a value, which stays text.

#include <algorithm>
#include <cmath>
#include <limits>

#include "protocol/json/array.hpp"
#include "protocol/serving/schema/rule.hpp"
#include "protocol/serving/schema/schema.hpp"
#include "protocol/serving/schema/values.hpp"

namespace troupe::protocol {
namespace {

/// The outcome of applying one rule to one value.
struct schema_verdict {
  bool fits = true;
  /// By position: the items or properties that a subschema has dealt with.
  std::vector<bool> evaluated;

  void mark(std::size_t index) {
    if (index >= evaluated.size()) evaluated.resize(index + 1);
    evaluated[index] = true;
  }

  bool has_evaluated(std::size_t index) const {
    return index < evaluated.size() && evaluated[index];
  }

  /// Takes in the verdict of another rule on the same value.
  void join(const schema_verdict& other) {
    fits = fits && other.fits;
    for (std::size_t index = 0; index < other.evaluated.size(); ++index)
      if (other.evaluated[index]) mark(index);
  }
};

/// Allows for rounding, so that 19.99 is a multiple of 0.01.
bool is_multiple(double number, double step) {
  constexpr double rounding = 4 * std::numeric_limits<double>::epsilon();
  const auto times = number / step;
  return std::abs(times - std::round(times)) <= std::abs(times) * rounding;
}

/// Checks one value, and says what is wrong with it in words that let a model correct itself.
class schema_checker {
 public:
  std::string lines;
  /// The first pattern whose search ran into its limit. No later search is made.
  const schema_pattern* undecided = nullptr;

  schema_verdict apply(const schema_rule& rule, json_view value) {
    schema_verdict out;
    check_kind(rule, value, out);
    if (!out.fits) return out;
    if (const auto number = nearest_number(value)) check_number(rule, *number, out);
    if (value.is_string()) check_string(rule, value, out);
    if (value.is_array()) check_array(rule, value, out);
    if (value.is_object()) check_object(rule, value, out);
    if (is_settled(out)) return out;
    apply_in_place(rule, value, out);
    if (out.fits) apply_to_unevaluated(rule, value, out);
    return out;
  }

 private:
  using rule_ptr = schema_rule::rule_ptr;

  static constexpr std::size_t longest_shown = 200;

  bool is_reporting() const { return trying_ == 0 && lines_left_ > 0; }
  bool is_settled(const schema_verdict& out) const { return !out.fits && !is_reporting(); }

  void report(schema_verdict& out, const std::string& fault) {
    out.fits = false;
    if (!is_reporting()) return;
    --lines_left_;
    if (!lines.empty()) lines += '\n';
    for (const auto& [key, index] : path_)
      lines += '[' + key.string().value_or(std::to_string(index)).substr(0, longest_shown) + ']';
    lines.append(path_.empty() ? "" : ": ").append(fault);
  }

  bool matches(const schema_pattern& pattern, std::string_view text) {
    if (undecided != nullptr) return false;
    const auto found = pattern.is_found_in(text);
    if (!found) undecided = &pattern;
    return found.value_or(false);
  }

  /// Applies a rule that the value need not fit, without reporting its faults.
  schema_verdict attempt(rule_ptr rule, json_view value) {
    ++trying_;
    auto verdict = apply(*rule, value);
    --trying_;
    return verdict;
  }

  void descend(rule_ptr rule, const json_child& child, std::size_t index, schema_verdict& out) {
    path_.emplace_back(child.key, index);
    if (!apply(*rule, child.value).fits) out.fits = false;
    path_.pop_back();
    out.mark(index);
  }

  /// Caches its verdicts. Otherwise a schema that refers to itself could double its work at each
  /// level of the value.
  schema_verdict refer(rule_ptr rule, json_view value) {
    if (value.is_string() || value.text().find_first_of("{[", 1) == std::string_view::npos)
      return apply(*rule, value);
    const std::pair place{rule, value.text().data()};
    const auto known = remembered_.find(place);
    if (known != remembered_.end() && (known->second.fits || !is_reporting())) return known->second;
    return remembered_[place] = apply(*rule, value);
  }

  void check_kind(const schema_rule& rule, json_view value, schema_verdict& out) {
    if (rule.allows_nothing) return report(out, "Is not allowed");
    const auto is_its_type = [&](const std::string& name) { return has_type(value, name); };
    if (!rule.types.empty() && std::ranges::none_of(rule.types, is_its_type)) {
      std::string names;
      for (const auto& name : rule.types) names.append(names.empty() ? "" : " or ").append(name);
      return report(out, "Must be of type " + names);
    }
    for (const auto& allowed : rule.choices) {
      if (allowed.contains(canonical_text(value))) continue;
      const auto all = array_of(allowed, [](const std::string& text) { return text; });
      report(out, "Must be one of " + all.substr(0, longest_shown) +
                      (all.size() > longest_shown ? "..." : ""));
    }
  }

  void check_number(const schema_rule& rule, double number, schema_verdict& out) {
    if (rule.minimum && number < rule.minimum->value)
      report(out, "Must be at least " + rule.minimum->text);
    if (rule.maximum && number > rule.maximum->value)
      report(out, "Must be at most " + rule.maximum->text);
    if (rule.exclusive_minimum && number <= rule.exclusive_minimum->value)
      report(out, "Must be more than " + rule.exclusive_minimum->text);
    if (rule.exclusive_maximum && number >= rule.exclusive_maximum->value)
      report(out, "Must be less than " + rule.exclusive_maximum->text);
    if (rule.multiple_of && !is_multiple(number, rule.multiple_of->value))
      report(out, "Must be a multiple of " + rule.multiple_of->text);
  }

  void check_count(count_bounds bounds, std::size_t count, const char* of, schema_verdict& out) {
    if (count < bounds.least)
      report(out, "Must have at least " + std::to_string(bounds.least) + ' ' + of);
    if (count > bounds.most)
      report(out, "Must have at most " + std::to_string(bounds.most) + ' ' + of);
  }

  void check_string(const schema_rule& rule, json_view value, schema_verdict& out) {
    if (!rule.pattern && rule.length.least == 0 && rule.length.most == SIZE_MAX) return;
    const auto text = value.string().value_or("");
    const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
    check_count(rule.length, std::ranges::count_if(text, starts_character), "characters", out);
    if (out.fits && rule.pattern && !matches(*rule.pattern, text))
      report(out, "Must match the pattern " + rule.pattern->source());
  }

  void check_array(const schema_rule& rule, json_view array, schema_verdict& out) {
    std::size_t index = 0;
    std::size_t contained = 0;
    std::set<std::string> seen;
    for (const auto& element : array.elements()) {
      if (is_settled(out)) return;
      const auto* own = index < rule.prefix_items.size() ? rule.prefix_items[index] : rule.items;
      if (own != nullptr) descend(own, element, index, out);
      if (rule.contains != nullptr && attempt(rule.contains, element.value).fits) {
        ++contained;
        out.mark(index);
      }
      if (rule.unique_items && !seen.insert(canonical_text(element.value)).second)
        report(out, "Item " + std::to_string(index) + " repeats an earlier one");
      ++index;
    }
    check_count(rule.item_count, index, "items", out);
    if (rule.contains != nullptr)
      check_count(rule.contains_count, contained, "items that fit \"contains\"", out);
  }

  void check_object(const schema_rule& rule, json_view object, schema_verdict& out) {
    std::set<std::string> keys;
    // A key that comes twice is checked twice, whichever of the two a handler goes by.
    for (std::size_t index = 0; const auto& member : object.members()) {
      if (is_settled(out)) return;
      const auto& key = *keys.insert(member.key.string().value_or("")).first;
      check_property(rule, key, member, index++, out);
    }
    check_count(rule.property_count, keys.size(), "properties", out);
    const auto require = [&](const std::vector<std::string>& names) {
      for (const auto& name : names)
        if (!keys.contains(name)) report(out, "Missing required property '" + name + "'");
    };
    require(rule.required);
    for (const auto& dependent : rule.dependent_required)
      if (keys.contains(dependent.first)) require(dependent.second);
  }

  void check_property(const schema_rule& rule, const std::string& key, const json_child& member,
                      std::size_t index, schema_verdict& out) {
    if (rule.property_names != nullptr && !attempt(rule.property_names, member.key).fits)
      report(out, "No property may be named '" + key.substr(0, longest_shown) + "'");
    if (const auto own = rule.properties.find(key); own != rule.properties.end())
      descend(own->second, member, index, out);
    for (const auto& [pattern, target] : rule.pattern_properties)
      if (matches(pattern, key)) descend(target, member, index, out);
    if (rule.additional_properties != nullptr && !out.has_evaluated(index))
      descend(rule.additional_properties, member, index, out);
  }

  void apply_in_place(const schema_rule& rule, json_view value, schema_verdict& out) {
    for (const auto* target : rule.references) out.join(refer(target, value));
    for (const auto* part : rule.all_of) out.join(apply(*part, value));
    for (const auto& [key, dependent] : rule.dependent_schemas)
      if (!value[key].empty()) out.join(apply(*dependent, value));
    apply_alternatives(rule.any_of, false, value, out);
    apply_alternatives(rule.one_of, true, value, out);
    if (rule.negated != nullptr && attempt(rule.negated, value).fits)
      report(out, "Must not fit the schema under \"not\"");
    if (rule.condition == nullptr) return;
    const auto tested = attempt(rule.condition, value);
    if (tested.fits) out.join(tested);
    if (const auto* branch = tested.fits ? rule.then : rule.otherwise)
      out.join(apply(*branch, value));
  }

  void apply_alternatives(const std::vector<rule_ptr>& alternatives, bool only_one, json_view value,
                          schema_verdict& out) {
    std::size_t fitting = 0;
    for (const auto* alternative : alternatives) {
      const auto verdict = attempt(alternative, value);
      if (!verdict.fits) continue;
      ++fitting;
      out.join(verdict);
    }
    if (only_one && fitting > 1) report(out, "Must fit only one of the schemas under \"oneOf\"");
    if (alternatives.empty() || fitting > 0) return;
    report(out, "Fits none of its alternatives, for these reasons");
    for (const auto* alternative : alternatives)
      if (is_reporting()) apply(*alternative, value);
  }

  void apply_to_unevaluated(const schema_rule& rule, json_view value, schema_verdict& out) {
    const auto* rest = value.is_array() ? rule.unevaluated_items : rule.unevaluated_properties;
    if (rest == nullptr) return;
    std::size_t index = 0;
    for (const auto& child : value.is_array() ? value.elements() : value.members()) {
      if (!out.has_evaluated(index)) descend(rest, child, index, out);
      ++index;
    }
  }

  int lines_left_ = 8;
  int trying_ = 0;
  /// Each step is a key or, where that is empty, an index.
  std::vector<std::pair<json_view, std::size_t>> path_;
  std::map<std::pair<rule_ptr, const char*>, schema_verdict> remembered_;
};

}  // namespace

std::string schema::faults(json_view value) const {
  schema_checker checker;
  checker.apply(*root_, value);
  // Whatever the verdict, it may rest on that search: under `not`, no match would mean a fit.
  if (checker.undecided != nullptr)
    return "A string is too costly to match against the pattern " + checker.undecided->source();
  return std::move(checker.lines);
}

}  // namespace troupe::protocol

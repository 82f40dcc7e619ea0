// Reads a typed tool's arguments, and writes its result.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include <troupe/typed_tool.hpp>

#include "protocol/json/writer.hpp"
#include "protocol/models/outcome.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/serving/schema/values.hpp"

namespace troupe::detail {
namespace {

/// In the words of the schema's own check.
[[noreturn]] void refuse_argument(const argument& wrong, const std::string& fault) {
  constexpr std::size_t longest_key = 200;
  std::string path;
  const auto* step = &wrong;
  for (; step->parent != nullptr; step = step->parent)
    path.insert(0, '[' + std::string{step->name.substr(0, longest_key)} + ']');
  throw std::invalid_argument("Invalid arguments for " + std::string{step->name} + ":\n" + path +
                              ": " + fault);
}

template <class Number>
Number read_integer(const argument& from, Number min, Number max) {
  // JSON Schema takes 2.0 and 1e3 for integers. Those spellings go through a `double`, so they are
  // exact only below 2^53.
  constexpr double exact_below = 0x1p53;
  const protocol::json_view value{from.value};
  const auto digits = protocol::canonical_text(value);
  Number number{};
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (failure != std::errc{} || end != digits.data() + digits.size() || number < min ||
      number > max)
    refuse_argument(
        from, "Must be an integer from " + std::to_string(min) + " to " + std::to_string(max));
  if (value.text().find_first_of(".eE") != std::string_view::npos &&
      std::abs(static_cast<double>(number)) >= exact_below)
    refuse_argument(from, "Must be written in plain digits, since it is so large");
  return number;
}

template <class Number>
std::string shortest_text(Number number) {
  // JSON has no such number. The output schema's check then names the field.
  if (!std::isfinite(number)) return "null";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

}  // namespace

std::string_view name_in(std::string_view spelling) {
  auto name = spelling.substr(0, spelling.find_last_not_of(")}] ") + 1);
  name.remove_prefix(name.find_last_of(":.) ") + 1);
  if (name.find_first_of("-0123456789") == 0) return {};
  if (name.size() > 1 && name.ends_with('_')) name.remove_suffix(1);
  return name;
}

std::string argument::string() const {
  auto content = protocol::json_view{value}.string();
  if (!content) refuse_argument(*this, "Must be of type string");
  return std::move(*content);
}

std::int64_t argument::integer(std::int64_t min, std::int64_t max) const {
  return read_integer(*this, min, max);
}

std::uint64_t argument::natural(std::uint64_t max) const {
  return read_integer<std::uint64_t>(*this, 0, max);
}

double argument::number(double max) const {
  const auto nearest = protocol::nearest_number(value);
  if (!nearest || std::abs(*nearest) > max)
    refuse_argument(*this,
                    "Must be a number from " + shortest_text(-max) + " to " + shortest_text(max));
  return *nearest;
}

std::size_t argument::enumerator(const enumerator_names& names) const {
  const auto wanted = string();
  const auto* const found = std::ranges::find(names, wanted);
  if (wanted.empty() || found == names.end()) refuse_argument(*this, "Is not one of its choices");
  return found - names.begin();
}

void argument::for_each(const std::function<void(const argument&)>& visit) const {
  const protocol::json_view whole{value};
  std::size_t index = 0;
  for (const auto& child : whole.is_array() ? whole.elements() : whole.members()) {
    const auto key = child.key.string().value_or(std::to_string(index++));
    visit({protocol::slice(value, child.value), key, this});
  }
}

std::string write_string(std::string_view content) {
  return protocol::json_string(content);
}

std::string write_number(float number) {
  return shortest_text(number);
}

std::string write_number(double number) {
  return shortest_text(number);
}

std::string write_enumerator(const enumerator_names& names, std::int64_t value) {
  if (value < 0 || value >= std::ssize(names) || names.at(value).empty())
    throw std::invalid_argument("an enum has the value " + std::to_string(value) +
                                ", which is not one of its enumerators from 0 to 127");
  return write_string(names.at(value));
}

void append_item(std::string& array, std::string_view item) {
  protocol::append_element(array, item);
}

void append_member(std::string& object, std::string_view key, std::string_view value) {
  protocol::append_element(object, write_string(key).append(":").append(value));
  object.back() = '}';
}

reply value_reply(std::string value) {
  if (value.starts_with('{') || value.starts_with('"'))
    return protocol::unchecked_json(std::move(value));
  return value;
}

reply failure_reply(const error& failure) {
  if (failure.delivery == delivery::may_have_run)
    return reply::failure(protocol::describe_outcome({}, {.outcome = failure}, {}).text);
  const bool is_own = failure.code == errc::server_error || failure.code == errc::usage ||
                      failure.code == errc::denied;
  return reply::failure(
      failure.message.substr(0, is_own ? std::string::npos : failure.message.find('\n')));
}

reply empty_reply() {
  return reply::raw(protocol::unchecked_json(R"({"content":[]})"));
}

}  // namespace troupe::detail

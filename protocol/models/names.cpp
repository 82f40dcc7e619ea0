#include "protocol/models/names.hpp"

#include <algorithm>

#include "protocol/text/ascii.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::protocol {
namespace {

constexpr std::size_t longest_for_model = 64;
constexpr std::size_t alias_digits = 8;

bool fits_model(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.size() <= longest_for_model &&
         std::ranges::all_of(
             name, [&](char c) { return is_alphanumeric(c) || is_one_of(c, punctuation); });
}

/// Gemini wants a letter or an underscore first.
bool begins_well(std::string_view name) {
  return !name.empty() && (is_lower(lower_case(name.front())) || name.front() == '_');
}

std::string alias_of(std::string_view name) {
  auto stem = std::string{begins_well(name) ? "" : "_"}.append(name);
  stem.resize(std::min(stem.size(), longest_for_model - alias_digits - 1));
  std::ranges::replace_if(
      stem, [](char c) { return !is_alphanumeric(c); }, '_');
  return stem + '_' + sha256_hex(name).substr(0, alias_digits);
}

}  // namespace

std::string tool_name_for_model(std::string_view name) {
  return fits_model(name, "_-") && begins_well(name) ? std::string{name} : alias_of(name);
}

std::string argument_name_for_model(std::string_view name) {
  return fits_model(name, "_.-") ? std::string{name} : alias_of(name);
}

bool looks_like_alias(std::string_view name) {
  const auto last = name.find_last_not_of("0123456789abcdef");
  return last != std::string_view::npos && name[last] == '_' &&
         name.size() - last == alias_digits + 1;
}

}  // namespace troupe::protocol

#include "config/values/secret_set.hpp"

#include "config/values/credentials.hpp"

namespace troupe::configuration {
namespace {

/// Gives a value the stricter treatment that a credential's name would.
constexpr std::string_view as_credential = "secret";

}  // namespace

void secret_set::add_fetched(std::string_view name, std::string_view value) {
  if (is_harmless(name, value)) return;
  values_.emplace(value);
  add_parts(find_credentials(value));
}

void secret_set::add_output(std::string_view value) {
  add_fetched(as_credential, value);
}

void secret_set::add_named(std::string_view name, std::string_view value) {
  if (is_credential_name(name)) {
    add_fetched(name, value);
  } else if (!is_harmless(name, value)) {
    add_parts(find_credentials(value));
  }
}

void secret_set::add_parts(const std::vector<std::string_view>& parts) {
  for (const auto part : parts) {
    // A server may print the password of `user:password` alone.
    for (const auto value : {part, part.substr(part.find(':') + 1)})
      if (!is_harmless(as_credential, value)) values_.emplace(value);
  }
}

}  // namespace troupe::configuration

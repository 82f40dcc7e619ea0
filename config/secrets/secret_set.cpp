#include "config/secrets/secret_set.hpp"

#include <algorithm>

#include "config/secrets/credentials.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

/// Gives a value the stricter treatment that a credential's name would.
constexpr std::string_view as_credential = "secret";

}  // namespace

void secret_set::add_fetched(std::string_view name, std::string_view value) {
  if (is_harmless(name, value)) return;
  values_.emplace(value);
  add_parts(find_credentials(value));
  if (value.find_first_of("\r\n") == std::string_view::npos) return;
  // Logs are masked a line at a time, and a server may print just one.
  for (std::size_t start = 0; start < value.size();) {
    const auto end = std::min(value.find_first_of("\r\n", start), value.size());
    add_fetched(name, protocol::trim(value.substr(start, end - start)));
    start = end + 1;
  }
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
    // A server may print the password of `user:password` or `password;Next=field` alone.
    for (const auto value : {part, part.substr(part.find(':') + 1), part.substr(0, part.find(';'))})
      if (!is_harmless(as_credential, value)) values_.emplace(value);
  }
}

}  // namespace troupe::configuration

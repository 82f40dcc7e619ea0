#include "actors/runtime/values.hpp"

#include "protocol/text/digest.hpp"

namespace troupe::actors {

std::string digest_in(std::string subject, const string_map& environment) {
  for (const auto& [name, value] : environment)
    subject.append(1, '\0').append(name).append(1, '=').append(value);
  return protocol::sha256_hex(subject);
}

client_identity client_named(client_kind kind, std::string_view name) {
  const auto family = kind == client_kind::lone_command ? client_kind::commands : kind;
  const auto digest =
      protocol::sha256_hex(std::to_string(static_cast<int>(family)) + ' ' + std::string{name});
  return {kind, std::stoull(digest.substr(0, 16), nullptr, 16)};
}

std::string signed_in_name(std::string_view issuer, std::string_view subject) {
  return std::string{"\n"}.append(issuer).append("\n").append(subject);
}

protocol::client_id login_owner_named(std::string_view name) {
  return name.starts_with('\n') ? client_named(client_kind::person, name).id : 0;
}

}  // namespace troupe::actors

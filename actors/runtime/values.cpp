#include "actors/runtime/values.hpp"

#include "protocol/text/digest.hpp"

namespace troupe::actors {

std::string digest_in(std::string subject, const string_map& environment) {
  for (const auto& [name, value] : environment)
    subject.append(1, '\0').append(name).append(1, '=').append(value);
  return protocol::sha256_hex(subject);
}

}  // namespace troupe::actors

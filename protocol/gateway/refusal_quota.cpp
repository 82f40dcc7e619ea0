#include "protocol/gateway/refusal_quota.hpp"

#include <utility>

namespace troupe::protocol {

bool refusal_quota::admit(const std::string& client, const std::string& address) {
  const bool admitted =
      !client.empty() ? ++by_client_[client] <= for_a_client
                      : anonymous_ < without_a_token && ++by_address_[address] <= for_an_address;
  if (!admitted) ++skipped_;
  if (admitted && client.empty()) ++anonymous_;
  return admitted;
}

std::size_t refusal_quota::reset() {
  return std::exchange(*this, {}).skipped_;
}

}  // namespace troupe::protocol

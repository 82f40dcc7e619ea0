#include "services/gateway/sign_on/identity_provider.hpp"

#include <cstdlib>

#include "config/secrets/secret_file.hpp"

namespace troupe::serving {

result<protocol::launch> identity_provider_of(const oidc_settings& oidc) {
  protocol::launch provider{.transport = transport_kind::http, .url = oidc.issuer};
  provider.network =
      protocol::network_from([](std::string_view name) -> std::optional<std::string> {
        const char* value = std::getenv(std::string{name}.c_str());
        return value != nullptr ? std::optional<std::string>{value} : std::nullopt;
      });
  provider.network.ca_file = oidc.ca_file;
  provider.oauth = {
      .applies = true,
      .config = {.client_id = oidc.client_id, .issuer = oidc.issuer, .send_resource = false},
      .client_name = "Troupe gateway",
      .connect_timeout = std::chrono::seconds{10},
      .header_bytes = limits{}.header_bytes,
      .is_identity_provider = true};
  if (oidc.client_secret_file.empty()) return provider;
  const auto secrets = configuration::read_secret_lines(oidc.client_secret_file);
  if (!secrets) return secrets.error();
  provider.secrets = *secrets;
  provider.oauth.config.client_secret = secrets->front();
  return provider;
}

}  // namespace troupe::serving

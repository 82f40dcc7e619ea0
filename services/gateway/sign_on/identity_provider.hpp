#pragma once

#include <troupe/result.hpp>
#include <troupe/settings.hpp>

#include "protocol/launch.hpp"

namespace troupe::serving {

/// The identity provider as an OAuth client sees it. Reads the client's secret, so it may block.
result<protocol::launch> identity_provider_of(const oidc_settings& oidc);

}  // namespace troupe::serving

#pragma once

#include <string_view>

#include <troupe/result.hpp>

namespace troupe::protocol {

/// Whether a host may send this request as it is. Fails with `usage` for one that would go around a
/// scope's checks, or change what a session believes about its server.
result<void> check_raw_request(std::string_view method, const json_text& params);

}  // namespace troupe::protocol

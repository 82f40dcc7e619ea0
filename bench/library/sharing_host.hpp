#pragma once

#include <functional>

#include <troupe/host.hpp>

namespace troupe::bench {

/// Runs `body` with a host whose actors run on CAF's work-sharing scheduler.
int with_sharing_host(config configuration, const std::function<int(host&)>& body);

}  // namespace troupe::bench

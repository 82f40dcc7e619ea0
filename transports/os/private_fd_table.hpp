#pragma once

#include <functional>
#include <vector>

namespace troupe::transports {

/// Runs `work` on a thread that has no descriptors but copies of these, numbered from 1 in order,
/// and waits for it. False, and nothing has run, if the system does not allow that.
///
/// A new process copies each descriptor of the thread that starts it, and then closes it. With a
/// thousand servers, that costs as much as the rest of the start.
bool run_with_private_fd_table(const std::vector<int>& descriptors,
                               const std::function<void(const std::vector<int>& copies)>& work);

}  // namespace troupe::transports

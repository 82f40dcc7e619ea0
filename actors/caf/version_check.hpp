#pragma once

#include <troupe/result.hpp>

namespace troupe::actors {

/// Fails with `usage`, naming both versions, if the program also links another version of CAF and
/// the dynamic linker gives Troupe that version's functions. Calling them would crash.
result<void> check_linked_caf();

}  // namespace troupe::actors

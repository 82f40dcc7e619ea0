#pragma once

#include "apps/keeper/child_spec.hpp"

namespace troupe::keeper {

/// Creates the sandbox's cache and its temporary folder, and names the latter in the server's
/// `TMPDIR`. On failure it reports why, and returns false.
bool prepare_sandbox(child_spec& spec);

/// Removes the temporary folder, if there is one. The server's processes must be gone.
void remove_temporary_folder(const sandbox_spec& sandbox);

/// Confines this process and its descendants for good. On failure it reports why, and returns
/// false. The working directory must be entered afterwards.
bool enter_sandbox(const sandbox_spec& sandbox);

}  // namespace troupe::keeper

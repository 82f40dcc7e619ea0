#pragma once

#include "apps/keeper/child_spec.hpp"

/// Each function that returns false or -1 has set `errno`.
namespace troupe::keeper {

/// A descriptor that only refers to `path`. Fails if any part of it is a link, since a server may
/// have put one there after the library had checked the path.
int open_place(const char* path);

/// Whether `enter_namespaces` would work. A child tries it, since a failure cannot be undone.
bool has_namespaces();

/// Gives this process user, mount and IPC namespaces of its own, as the same user.
bool enter_namespaces();

/// Makes every mount read-only but for the sandbox's `write`, applies its two lists of exceptions,
/// lends it npm's downloads, and makes `/dev/shm` another name for its temporary folder. Needs
/// `enter_namespaces`.
bool limit_mounts(const sandbox_spec& sandbox);

}  // namespace troupe::keeper

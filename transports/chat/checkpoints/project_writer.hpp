#pragma once

#include <string>

#include "protocol/chat/checkpoints/restore_rules.hpp"
#include "transports/chat/checkpoints/object_store.hpp"

namespace troupe::transports {

/// Checks that both sides of every change can be read back, and waits until they are on the disk.
/// Throws otherwise.
void check_saved(const protocol::file_plan& plan, const object_store& objects,
                 protocol::snapshot_reader& snapshots);

/// Makes the plan's changes in the project. Each file is replaced in one step, and no link is
/// followed. A change moves to `plan.skipped` if its path has changed since it was planned, or
/// cannot be written.
void apply_plan(protocol::file_plan& plan, const std::string& project, const object_store& objects,
                protocol::snapshot_reader& snapshots);

}  // namespace troupe::transports

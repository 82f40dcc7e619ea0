#pragma once

#include "config/formats/entries.hpp"

namespace troupe::configuration {

/// Troupe's `sandbox` and `memoryLimit`.
void read_sandbox(const field& source, entry_draft& entry);
void read_memory_limit(const field& source, entry_draft& entry);

/// Gives an entry that has `sandboxEnabled` a sandbox that is no wider than VS Code's. `holder` is
/// the object that has the file's `servers` and `sandbox`.
void map_vscode_sandbox(const field& holder, entry_draft& entry);

}  // namespace troupe::configuration

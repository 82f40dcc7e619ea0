#pragma once

// SQLite applies any write-ahead log that has the right name, so the log of a crashed process would
// corrupt a backup that is put in the store's place. To tell whose a log is, each transaction
// replaces a random mark, and writes the old one beside the new. A log therefore holds the mark of
// every state of the main file that it can be applied to.

#include <string>

#include "transports/store/database.hpp"

namespace troupe::transports {

/// Call this in each write transaction.
void renew_write_mark(database& store);

/// Whether the log beside the store has marks, but not the main file's. Nobody may be writing.
bool has_foreign_log(const std::string& store_path);

}  // namespace troupe::transports

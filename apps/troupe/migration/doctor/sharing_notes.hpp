#pragma once

#include <map>
#include <string>
#include <vector>

#include "apps/troupe/migration/doctor/findings.hpp"

namespace troupe::cli::diagnosis {

/// A default that applies to several servers, and is no fault of theirs.
struct sharing_note {
  /// A stable word for scripts.
  std::string kind;
  std::vector<std::string> servers;
  std::string what;
  std::string fix;
};

/// Which servers the defaults for sharing, lost state and roots apply to. Blocks.
std::vector<sharing_note> note_sharing(const std::map<std::string, observation>& seen,
                                       const config& loaded);

/// Which variables the servers among `seen` are not given. Those that lack the same share a note.
std::vector<sharing_note> note_withheld(const std::map<std::string, observation>& seen,
                                        const std::vector<configuration::selected_server>& selected,
                                        const config& loaded);

}  // namespace troupe::cli::diagnosis

#include "transports/process/find_keeper.hpp"

#include <unistd.h>

#include "transports/os/processes.hpp"

namespace troupe::transports {

std::string find_keeper() {
  const auto& library = own_library_file();
  const auto file = library.empty() ? own_program_file() : library;
  if (file.empty()) return TROUPE_BUILT_KEEPER;
  // NOLINTNEXTLINE(bugprone-branch-clone): they differ in some layouts.
  const char* installed = library.empty() ? TROUPE_KEEPER_FROM_BINDIR : TROUPE_KEEPER_FROM_LIBDIR;
  for (const char* place : {".", installed, "../bin"}) {
    const auto candidate = (file.parent_path() / place / "troupe-keeper").lexically_normal();
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return TROUPE_BUILT_KEEPER;
}

}  // namespace troupe::transports

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "transports/stdio_connector.hpp"

namespace troupe::transports {
namespace {

namespace fs = std::filesystem;

/// The folder of the program or shared library that holds this code; empty if unknown.
fs::path own_folder() {
  static const char marker = 0;
  Dl_info symbol{};
  void* module = nullptr;
  std::error_code unknown;
  if (dladdr1(&marker, &symbol, &module, RTLD_DL_LINKMAP) != 0) {
    // Only the main program has no name here.
    const char* library = static_cast<const link_map*>(module)->l_name;
    if (*library != '\0') return fs::canonical(library, unknown).parent_path();
  }
  return fs::read_symlink("/proc/self/exe", unknown).parent_path();
}

}  // namespace

std::string find_keeper() {
  if (const auto folder = own_folder(); !folder.empty()) {
    for (const char* place : {".", "../libexec/troupe", "../bin"}) {
      const auto candidate = (folder / place / "troupe-keeper").lexically_normal();
      if (access(candidate.c_str(), X_OK) == 0) return candidate;
    }
  }
  return TROUPE_BUILT_KEEPER;
}

}  // namespace troupe::transports

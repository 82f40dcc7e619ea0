#include "transports/process/find_keeper.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

namespace troupe::transports {
namespace {

namespace fs = std::filesystem;

/// The file of the shared library that holds this code; empty if the main program holds it.
const fs::path& own_library() {
  static const fs::path file = [] {
    Dl_info symbol{};
    void* module = nullptr;
    if (dladdr1(&file, &symbol, &module, RTLD_DL_LINKMAP) == 0) return fs::path{};
    const char* name = static_cast<const link_map*>(module)->l_name;
    std::error_code unknown;
    return *name != '\0' ? fs::canonical(name, unknown) : fs::path{};
  }();
  return file;
}

// The loader's name for the library may be relative to a directory that the program later leaves.
[[maybe_unused]] const fs::path& settled_on_loading = own_library();

}  // namespace

std::string find_keeper() {
  std::error_code unknown;
  const auto& library = own_library();
  const auto file = library.empty() ? fs::read_symlink("/proc/self/exe", unknown) : library;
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

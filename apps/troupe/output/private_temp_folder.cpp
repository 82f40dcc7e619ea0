#include "apps/troupe/output/private_temp_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace troupe::cli {

private_temp_folder::~private_temp_folder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

result<std::string> private_temp_folder::path() {
  if (!path_.empty()) return path_;
  const char* chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
  auto name = std::filesystem::absolute(parent / "troupe-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr)
    return error{
        .code = errc::config,
        .message = "cannot make a folder in " + parent.string() + ": " + std::strerror(errno)};
  return path_ = name;
}

}  // namespace troupe::cli

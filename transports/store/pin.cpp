#include "transports/store/pin.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

namespace troupe::transports {
namespace {

// A pin is a read lock on the byte whose offset is the version. The file stays empty.
std::string pin_file(const std::string& store_path) {
  return store_path + "-pin";
}

}  // namespace

unique_fd pin_schema(const std::string& store_path, std::size_t version) {
  const auto folder = std::filesystem::path{store_path}.parent_path();
  std::error_code ignored;
  std::filesystem::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  unique_fd file{
      open(pin_file(store_path).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  struct flock pin {};
  pin.l_type = F_RDLCK;
  pin.l_start = static_cast<off_t>(version);
  pin.l_len = 1;
  fcntl(file.get(), F_OFD_SETLK, &pin);
  return file;
}

bool is_pinned_below(const std::string& store_path, std::size_t version) {
  const unique_fd file{open(pin_file(store_path).c_str(), O_RDONLY | O_CLOEXEC)};
  struct flock older {};
  older.l_type = F_WRLCK;
  older.l_len = static_cast<off_t>(version);
  return file && fcntl(file.get(), F_OFD_GETLK, &older) == 0 && older.l_type != F_UNLCK;
}

}  // namespace troupe::transports

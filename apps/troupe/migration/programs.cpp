#include "apps/troupe/migration/programs.hpp"

#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "protocol/text/ascii.hpp"

namespace troupe::cli {

bool is_windows_command(std::string_view command) {
  const auto name = protocol::lower_case(command);
  return name == "cmd" || name.find('\\') != std::string::npos || name.ends_with(".exe") ||
         name.ends_with(".cmd") || name.ends_with(".bat");
}

}  // namespace troupe::cli

#include "config/hosts/adopted.hpp"

#include <filesystem>

#include "config/file/read.hpp"
#include "config/paths.hpp"
#include "protocol/json/view.hpp"

namespace troupe::configuration {

std::set<std::string> adopted_hosts(const string_map& environment) {
  std::set<std::string> hosts;
  const auto folder = state_dir(environment);
  if (!folder) return hosts;
  std::error_code failure;
  for (std::filesystem::directory_iterator each{*folder + adoption_folder, failure};
       !failure && each != std::filesystem::directory_iterator{}; each.increment(failure))
    if (const auto content = read_file(each->path().string() + adoption_record))
      if (const auto record = json_text::parse(content->bytes))
        hosts.insert(protocol::json_view{*record}["host"].string().value_or(""));
  return hosts;
}

}  // namespace troupe::configuration

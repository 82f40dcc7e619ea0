#include "transports/process/confinement.hpp"

#include <stdexcept>
#include <system_error>

#include "protocol/text/text.hpp"

namespace troupe::transports {

void describe_confinement(const protocol::confinement& confined,
                          std::vector<std::string>& entries) {
  if (confined.memory_limit > 0)
    entries.push_back(keeper::memory_limit_prefix + std::to_string(confined.memory_limit >> 10));
  if (!confined.sandbox) return;
  const auto& sandbox = *confined.sandbox;
  if (sandbox.write.size() > keeper::max_written_paths)
    throw std::runtime_error("its sandbox has more than " +
                             std::to_string(keeper::max_written_paths) + " paths to write");
  entries.emplace_back(keeper::sandbox_flag);
  if (sandbox.network) entries.emplace_back(keeper::network_flag);
  entries.push_back(keeper::cache_prefix + confined.cache);
  entries.push_back(keeper::npm_downloads_prefix + confined.npm_downloads);
  const auto add = [&](const char* prefix, const std::vector<std::string>& paths) {
    for (const auto& path : paths) entries.push_back(prefix + path);
  };
  add(keeper::read_prefix, sandbox.read);
  add(keeper::write_prefix, sandbox.write);
  add(keeper::deny_read_prefix, sandbox.deny_read);
  add(keeper::deny_write_prefix, sandbox.deny_write);
}

std::string explain_confinement(keeper::report report) {
  using kind = keeper::report::kind;
  const auto reason = std::generic_category().message(report.value);
  switch (report.what) {
    case kind::out_of_memory:
      return "was killed because it used more than its memoryLimit of " +
             protocol::describe_bytes(static_cast<std::size_t>(report.value) << 10);
    case kind::no_landlock:
      return "its sandbox needs Landlock, which this kernel lacks or has switched off (" + reason +
             ')';
    case kind::old_landlock:
      return "its sandbox needs Linux 6.2 or user namespaces, and this system allows neither";
    case kind::no_namespaces:
      return "its sandbox protects a path inside an allowed folder, which needs user namespaces, "
             "and this system allows none";
    case kind::no_process_list:
      return "its memoryLimit needs a kernel with CONFIG_PROC_CHILDREN, and /proc";
    case kind::in_container:
      return "a sandbox or memoryLimit cannot reach into a container; use the engine's own "
             "options, such as --network and --memory";
    default:
      return "its sandbox could not be set up: " + reason;
  }
}

}  // namespace troupe::transports

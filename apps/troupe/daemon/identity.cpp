#include "apps/troupe/daemon/identity.hpp"

#include <sys/stat.h>

#include <troupe/host.hpp>

#include "protocol/text/text.hpp"

namespace troupe::daemon {

transports::record greeting() {
  transports::record fields;
  fields.add("troupe", transports::control::protocol_number).add("version", version());
  return fields;
}

std::string build_mark() {
  // The link leads to the running file, also after an upgrade has replaced it.
  struct stat program {};
  stat("/proc/self/exe", &program);
  return std::string{version()} + '/' + std::to_string(program.st_size) + '/' +
         std::to_string(program.st_mtim.tv_sec);
}

std::string incompatibility(const transports::record& hello, const std::string& store) {
  const auto ask = hello["ask"];
  if (ask == "status" || ask == "stop") return {};
  const std::string remedy = "; `troupe daemon restart` replaces it, and its clients carry on";
  if (hello["troupe"] != transports::control::protocol_number)
    return "the daemon is Troupe " + std::string{version()} + ", which cannot serve Troupe " +
           protocol::escape_line(hello["version"]) +
           "; run `troupe daemon restart`, and restart the agents that use another version";
  if (ask != "link") return {};
  if (hello["build"] != build_mark())
    return "the daemon is another build of Troupe (" + std::string{version()} + ')' + remedy;
  if (hello["store"] != store) return "the daemon uses another store (" + store + ')' + remedy;
  return {};
}

}  // namespace troupe::daemon

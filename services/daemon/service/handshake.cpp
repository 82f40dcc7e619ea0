#include "services/daemon/service/handshake.hpp"

#include <sys/stat.h>

#include <filesystem>

#include <troupe/host.hpp>

#include "config/paths.hpp"
#include "protocol/text/text.hpp"

namespace troupe::daemon {
namespace {

std::string variable_in(const string_map& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found != environment.end() ? found->second : "";
}

/// MCP hosts strip the environment of what they start, so only the variables that the relay has
/// count.
bool names_another_store(const string_map& relay_environment, const std::string& store,
                         const string_map& own) {
  // With `TROUPE_HOME`, the store is beside the socket, so it is this daemon's.
  if (!variable_in(relay_environment, "TROUPE_HOME").empty()) return false;
  if (!variable_in(relay_environment, "XDG_DATA_HOME").starts_with('/') &&
      variable_in(relay_environment, "HOME") == variable_in(own, "HOME"))
    return false;
  const auto named = configuration::store_path(relay_environment);
  std::error_code unknown;
  return named && *named != store && !std::filesystem::equivalent(*named, store, unknown);
}

}  // namespace

control_record record_header() {
  control_record fields;
  fields.add("troupe", control::protocol_number).add("version", version());
  return fields;
}

std::string build_id() {
  // This symbolic link leads to the running file, even after an upgrade has replaced it.
  struct stat program {};
  stat("/proc/self/exe", &program);
  return std::string{version()} + '/' + std::to_string(program.st_size) + '/' +
         std::to_string(program.st_mtim.tv_sec);
}

string_map environment_in(const control_record& hello) {
  string_map environment;
  for (const auto& variable : hello.all("env"))
    if (const auto equals = variable.find('='); equals != std::string::npos && equals > 0)
      environment.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  return environment;
}

std::string incompatibility(const control_record& hello, const std::string& store,
                            const string_map& own) {
  const auto ask = hello["ask"];
  if (ask == "status" || ask == "stop") return {};
  const std::string remedy = "; `troupe daemon restart` replaces it, and its clients carry on";
  if (hello["troupe"] != control::protocol_number)
    return "the daemon is Troupe " + std::string{version()} + ", which cannot serve Troupe " +
           protocol::escape_line(hello["version"]) +
           "; run `troupe daemon restart`, and restart the agents that use another version";
  if (ask == "attach" && names_another_store(environment_in(hello), store, own))
    return "the daemon has the logins and trust of another store (" + store +
           ") than this XDG_DATA_HOME or HOME names; set TROUPE_HOME for a daemon of your own, or "
           "run `troupe daemon restart` in this environment";
  if (ask != "link" && ask != "chats" && ask != "web") return {};
  if (hello["build"] != build_id())
    return "the daemon is another build of Troupe (" + std::string{version()} + ')' + remedy;
  if (hello["store"] != store) return "the daemon uses another store (" + store + ')' + remedy;
  return {};
}

}  // namespace troupe::daemon

#include "tests/gateway/support/served.hpp"

#include <stdexcept>
#include <thread>

namespace troupe::test {

std::string served::faulty(const std::string& name, const std::string& flags,
                           const std::string& fields) const {
  return "'" + name + "':{'command':'" TROUPE_BIN_DIR "/faulty-server','args':['--journal','" +
         (path() / name).string() + "'" + flags + ']' + fields + '}';
}

std::string served::fixtures(const std::string& name, const std::string& fields) {
  return "'" + name + "':{'command':'" TROUPE_BIN_DIR "/conformance-server','args':['--stdio']" +
         fields + '}';
}

void served::configure(const std::string& servers, const std::string& gateway,
                       const std::string& top_level) const {
  // The waits are long so that a busy machine cannot change what a client sees.
  const auto* list_wait =
      gateway.find("listWaitMs") == std::string::npos ? "'listWaitMs':60000" : "'allowedHosts':[]";
  write("mcp.json", q("{'mcpServers':{" + servers + "},'gateway':{" + list_wait + gateway +
                      "},'probeTimeoutMs':60000" + top_level + '}'));
}

command served::serve_command(const std::vector<std::string>& options) const {
  command made{
      .argv = {TROUPE_BIN_DIR "/troupe", "serve"}, .env = {{"TROUPE_HOME", path()}}, .cwd = path()};
  made.argv.insert(made.argv.end(), options.begin(), options.end());
  return made;
}

int served::serve_http(const std::vector<std::string>& options) {
  auto made = serve_command({"--http", "127.0.0.1:0", "--audit-log", "audit"});
  made.argv.insert(made.argv.end(), options.begin(), options.end());
  const auto said = program.emplace(made).wait_for_error("/mcp\n");
  constexpr std::string_view host = "://127.0.0.1:";
  return port = std::stoi(said.substr(said.find(host) + host.size()));
}

void served::serve_stdio(const std::vector<std::string>& options) {
  auto made = serve_command({"--stdio"});
  made.argv.insert(made.argv.end(), options.begin(), options.end());
  program.emplace(made);
}

std::string served::hear(const std::string& part) {
  while (const auto line = program->read_line())
    if (!lacks(*line, part)) return *line;
  throw std::runtime_error("the output ended without " + part + ": " + program->wait().err);
}

std::string served::ask(const std::string& method, const std::string& members) {
  const auto id = std::to_string(++last_id_);
  tell(legacy_request(id, method, members));
  return hear("'id':" + id + ',');
}

std::string served::metric(const std::string& name) const {
  wire_client scraper{port};
  scraper.request("GET", "/metrics");
  const auto text = scraper.read_reply().body;
  const auto start = text.find('\n' + q(name) + ' ');
  if (start == std::string::npos) return {};
  const auto value = text.substr(start + name.size() + 2);
  return value.substr(0, value.find('\n'));
}

bool eventually(const std::function<bool()>& condition) {
  for (const deadline end{patience}; !condition();
       std::this_thread::sleep_for(std::chrono::milliseconds{20}))
    if (end.left_ms() == 0) return false;
  return true;
}

}  // namespace troupe::test

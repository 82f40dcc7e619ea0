#include "tests/apps/daemon/fixture.hpp"

#include <poll.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "protocol/json/view.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::test {

agent::agent(const command& what, std::string given_roots)
    : program(what), roots(std::move(given_roots)) {
  program.write(
      R"({"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",)"
      R"("clientInfo":{"name":"test","version":"1"},"capabilities":{"elicitation":{})" +
      std::string{roots.empty() ? "" : R"(,"roots":{"listChanged":true})"} + "}}}\n");
}

void agent::shake_hands() {
  if (std::exchange(shaken_, true)) return;
  if (const auto answer = answer_to("0"); field(answer, {"result"}).empty())
    throw std::runtime_error("the handshake failed: " + answer);
  program.write(R"({"jsonrpc":"2.0","method":"notifications/initialized"})"
                "\n");
}

std::string agent::send(const std::string& method, const std::string& params) {
  shake_hands();
  auto id = std::to_string(++last_id_);
  program.write(R"({"jsonrpc":"2.0","id":)" + id + R"(,"method":")" + method + R"(","params":)" +
                params + "}\n");
  return id;
}

std::string agent::start_call(const std::string& tool, const std::string& arguments) {
  return send("tools/call", R"({"name":")" + tool + R"(","arguments":)" + arguments + '}');
}

std::string agent::answer_to(const std::string& id) {
  return take([&](const std::string& line) {
    return field(line, {"id"}) == id && field(line, {"method"}).empty();
  });
}

std::string agent::call(const std::string& tool, const std::string& arguments) {
  const auto answer = answer_to(start_call(tool, arguments));
  if (field(answer, {"result"}).empty() || field(answer, {"result", "isError"}) == "true")
    throw std::runtime_error("the call failed: " + answer);
  return field(answer, {"result", "content", "0", "text"});
}

std::string agent::await(const std::string& method) {
  shake_hands();
  return take([&](const std::string& line) { return field(line, {"method"}) == method; });
}

std::string agent::take(const std::function<bool(const std::string&)>& wanted) {
  if (const auto early = std::ranges::find_if(unread_, wanted); early != unread_.end()) {
    auto line = std::move(*early);
    unread_.erase(early);
    return line;
  }
  while (const auto line = program.read_line()) {
    if (field(*line, {"method"}) == "roots/list")
      program.write(R"({"jsonrpc":"2.0","id":)" +
                    std::string{protocol::json_view{std::string_view{*line}}["id"].text()} +
                    R"(,"result":{"roots":)" + roots + "}}\n");
    if (wanted(*line)) return *line;
    unread_.push_back(*line);
  }
  throw std::runtime_error("the relay has ended: " + program.wait().err);
}

daemon_sandbox::daemon_sandbox() {
  // Wakes when its input ends. A daemon that has yet to note its id ends for want of its socket.
  const auto script = "exec 2>/dev/null; cat >/dev/null; cd '" + file("home") +
                      "' && rm -f daemon.sock && ! flock -n daemon.lock true && "
                      "{ kill -9 $(cat daemon.lock); flock -w 60 daemon.lock true; }";
  guard_ = popen(script.c_str(), "we");
  if (guard_ == nullptr) throw std::runtime_error("cannot start the daemon's guard");
}

daemon_sandbox::~daemon_sandbox() {
  pclose(guard_);
}

std::string daemon_sandbox::entry(const std::string& journal, const std::string& more) const {
  return R"({"command":")" TROUPE_BIN_DIR R"(/faulty-server","args":["--extras","--journal",)" +
         protocol::json_string(file(journal)) + ']' + (more.empty() ? "" : ",") + more + '}';
}

command daemon_sandbox::attach(const word_list& arguments,
                               const std::map<std::string, std::string>& variables,
                               const std::string& project) const {
  auto what = troupe({"attach"});
  what.argv.insert(what.argv.end(), arguments.begin(), arguments.end());
  for (const auto& [name, value] : variables) what.env[name] = value;
  if (!project.empty()) std::filesystem::create_directories(what.cwd = file(project));
  return what;
}

std::size_t daemon_sandbox::count(const std::string& name, const std::string& text) const {
  const auto content = read(name);
  std::size_t found = 0;
  for (auto at = content.find(text); at != std::string::npos; at = content.find(text, at + 1))
    ++found;
  return found;
}

bool eventually(const std::function<bool()>& holds) {
  for (const deadline end{patience}; end.left_ms() > 0; poll(nullptr, 0, 10))
    if (holds()) return true;
  return false;
}

long process_figure(pid_t pid, const std::string& name, const std::string& file) {
  std::ifstream status{"/proc/" + std::to_string(pid) + '/' + file};
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(name + ':')) return std::stol(line.substr(name.size() + 1));
  throw std::runtime_error("no " + name + " for process " + std::to_string(pid));
}

}  // namespace troupe::test

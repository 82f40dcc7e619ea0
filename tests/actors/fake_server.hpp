#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "transports/connection.hpp"

namespace troupe::test {

using task_queue = std::deque<std::function<void()>>;

json tool_named(const std::string& name, const json& annotations = json::object());
json text_result(const std::string& text);

/// The far end of every connection to one command. It answers the handshake, its lists and the
/// tool `echo` by itself, and leaves other calls, and the methods in `held`, to the test.
class fake_server {
 public:
  explicit fake_server(task_queue& later) : later_(later) {}

  bool modern = false;
  /// Each launch fails to start, or exits at once.
  bool missing = false;
  bool exits_at_start = false;
  json capabilities = {{"tools", {{"listChanged", true}}}};
  std::string instructions;
  std::string stderr_text;
  /// `read` is read-only and `put` idempotent.
  std::vector<json> tools{tool_named("echo"), tool_named("write"),
                          tool_named("read", {{"readOnlyHint", true}}),
                          tool_named("put", {{"idempotentHint", true}})};
  std::vector<json> resources, templates, prompts;
  std::set<std::string> held;
  /// Take the place of the built-in answers.
  std::map<std::string, std::function<void(const json& request)>> on;

  /// When each launch happened, in milliseconds since the test began.
  std::vector<long> launches;
  protocol::launch last_launch;
  /// Over all connections.
  std::vector<json> received;
  std::size_t unacknowledged = 0;

  std::vector<json> all(const std::string& method) const;
  std::size_t count(const std::string& method) const { return all(method).size(); }
  json last(const std::string& method) const { return all(method).at(count(method) - 1); }
  /// How many connections the runtime still holds.
  long connections() const { return token_.use_count() - 1; }

  /// Answers as it would have if the method had not been held.
  void serve(const json& request);
  void reply(const json& request, const json& result);
  void fail(const json& request, int code, const json& data = nullptr);
  void notify(const std::string& method, const json& params = json::object());
  void add_tool(const std::string& name);
  void send(const json& message) { send_line(message.dump()); }
  void send_line(const std::string& line);
  void crash(std::vector<protocol::request_id> unsent = {});

  /// For speaking on a connection after it has been replaced.
  transports::connection_handlers handlers;

  std::unique_ptr<transports::connection> open(const protocol::launch& target, long now,
                                               transports::connection_handlers with);

 private:
  class near_end;

  task_queue& later_;
  std::shared_ptr<int> token_ = std::make_shared<int>();
};

}  // namespace troupe::test

#include "tests/actors/fake_server.hpp"

#include "protocol/wire/read_frames.hpp"

namespace troupe::test {

json tool_named(const std::string& name, const json& annotations) {
  return {{"name", name}, {"inputSchema", {{"type", "object"}}}, {"annotations", annotations}};
}

json text_result(const std::string& text) {
  return {{"content", json::array({{{"type", "text"}, {"text", text}}})}};
}

class fake_server::near_end final : public transports::connection {
 public:
  explicit near_end(fake_server& far) : far_(far), token_(far.token_) {}

  void send(std::string message, protocol::request_id /*id*/) override {
    far_.later_.emplace_back([&far = far_, launch = far_.launches.size(), message] {
      if (launch != far.launches.size() || far.missing || far.exits_at_start) return;
      const auto parsed = json::parse(message);
      far.received.push_back(parsed);
      const auto method = parsed.value("method", "");
      if (far.on.contains(method)) return std::function{far.on.at(method)}(parsed);
      if (parsed.contains("id") && !method.empty() && !far.held.contains(method)) far.serve(parsed);
    });
  }

  void withdraw(protocol::request_id /*id*/) override {}
  void acknowledge(std::size_t cost) override { far_.unacknowledged -= cost; }
  std::string diagnostics() const override { return far_.stderr_text; }

 private:
  fake_server& far_;
  std::shared_ptr<int> token_;
};

std::unique_ptr<transports::connection> fake_server::open(const protocol::launch& target, long now,
                                                          transports::connection_handlers with) {
  launches.push_back(now);
  last_launch = target;
  handlers = std::move(with);
  unacknowledged = 0;
  if (missing) later_.emplace_back([to = handlers] { to.on_end({false, "could not be started"}); });
  if (exits_at_start) crash();
  return std::make_unique<near_end>(*this);
}

std::vector<json> fake_server::all(const std::string& method) const {
  std::vector<json> found;
  for (const auto& message : received)
    if (message.value("method", "") == method) found.push_back(message);
  return found;
}

void fake_server::serve(const json& request) {
  const std::string method = request["method"];
  json about{{"capabilities", capabilities}, {"instructions", instructions}};
  if (method == "server/discover" && modern) {
    about["supportedVersions"] = {"2026-07-28"};
    return reply(request, about);
  }
  if (method == "initialize" && !modern) {
    about["protocolVersion"] = request["params"]["protocolVersion"];
    return reply(request, about);
  }
  if (method == "tools/list") return reply(request, {{"tools", tools}});
  if (method == "resources/list") return reply(request, {{"resources", resources}});
  if (method == "prompts/list") return reply(request, {{"prompts", prompts}});
  if (method == "resources/templates/list")
    return reply(request, {{"resourceTemplates", templates}});
  if (method.ends_with("subscribe")) return reply(request, json::object());
  if (method == "server/discover" || method == "initialize") return fail(request, -32601);
  if (method == "tools/call" && request["params"]["name"] == "echo")
    reply(request, text_result(request["params"]["arguments"].value("text", "")));
}

void fake_server::reply(const json& request, const json& result) {
  send({{"jsonrpc", "2.0"}, {"id", request["id"]}, {"result", result}});
}

void fake_server::fail(const json& request, int code, const json& data) {
  send({{"jsonrpc", "2.0"},
        {"id", request["id"]},
        {"error", {{"code", code}, {"message", "refused"}, {"data", data}}}});
}

void fake_server::notify(const std::string& method, const json& params) {
  send({{"jsonrpc", "2.0"}, {"method", method}, {"params", params}});
}

void fake_server::add_tool(const std::string& name) {
  tools.push_back(tool_named(name));
  notify("notifications/tools/list_changed");
}

void fake_server::send_line(const std::string& line) {
  std::vector<protocol::frame> frames;
  protocol::read_frames(line, limits{}.nesting_depth, frames);
  unacknowledged += line.size();
  later_.emplace_back([to = handlers, frames, cost = line.size()] { to.on_frames(frames, cost); });
}

void fake_server::crash(std::vector<protocol::request_id> unsent) {
  later_.emplace_back([to = handlers, unsent = std::move(unsent)] {
    to.on_end({true, "exited with status 1", unsent});
  });
}

}  // namespace troupe::test

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "tests/faulty_server/flags.hpp"
#include "tests/faulty_server/process.hpp"

namespace faulty {

using json = nlohmann::ordered_json;

inline const std::string prefix = "io.modelcontextprotocol/";
inline const std::string modern_revision = "2026-07-28";

struct request {
  json id;
  json params;
  std::string_view line;
  bool modern = false;
};

/// Writes messages to stdout, as untidily as the flags ask.
class wire {
 public:
  explicit wire(const flags& given) : flags_(given) {
    flood_stderr();
    if (flags_.has("banner")) send_line(flags_.text("banner"));
    write_all(STDOUT_FILENO, flags_.text("bare-banner"));
  }

  void send_line(std::string line) {
    const std::string line_break = flags_.has("crlf") ? "\r\n" : "\n";
    line += line_break;
    if (flags_.has("blank-lines")) line += line_break + "  " + line_break;
    if (!flags_.has("byte-by-byte")) return write_all(STDOUT_FILENO, line);
    for (const char& byte : line) write_all(STDOUT_FILENO, {&byte, 1});
  }

  void notify(const std::string& method, const json& params) { send(notification(method, params)); }

  void log(const json& data) { send(log_message(data)); }

  void answer(const request& asked, json result) {
    if (asked.modern) result.emplace("resultType", "complete");
    const bool batched = flags_.has("batch") && result.contains("content");
    json reply{{"jsonrpc", "2.0"}, {"id", asked.id}, {"result", std::move(result)}};
    flood_stderr();
    send(batched ? json::array({log_message("batched"), std::move(reply)}) : std::move(reply));
  }

  void refuse(const request& asked, int code, const std::string& message, const json& data = {}) {
    json error{{"code", code}, {"message", message}};
    if (!data.is_null()) error["data"] = data;
    send({{"jsonrpc", "2.0"}, {"id", asked.id}, {"error", error}});
  }

  /// Takes a `subscriptions/listen`, which stays unanswered.
  void listen(const request& asked) {
    auto params = tagged(asked.id);
    params["notifications"] = json::object();
    if (asked.params.value("notifications", json::object()).value("toolsListChanged", false)) {
      params["notifications"]["toolsListChanged"] = true;
      listeners_.push_back(asked.id);
    }
    notify("notifications/subscriptions/acknowledged", params);
  }

  void announce_tools(const request& cause) {
    const std::string method = "notifications/tools/list_changed";
    if (!cause.modern) notify(method, json::object());
    for (const auto& id : listeners_) notify(method, tagged(id));
  }

 private:
  static json notification(const std::string& method, const json& params) {
    return {{"jsonrpc", "2.0"}, {"method", method}, {"params", params}};
  }

  static json log_message(const json& data) {
    return notification("notifications/message", {{"level", "info"}, {"data", data}});
  }

  static json tagged(const json& subscription) {
    json params;
    params["_meta"][prefix + "subscriptionId"] = subscription;
    return params;
  }

  void send(const json& message) {
    send_line(message.dump(-1, ' ', false, json::error_handler_t::replace));
  }

  void flood_stderr() const {
    std::string noise(flags_.number("stderr-flood"), 'x');
    for (std::size_t at = 79; at < noise.size(); at += 80) noise[at] = '\n';
    write_all(STDERR_FILENO, noise);
  }

  const flags& flags_;
  std::vector<json> listeners_;
};

}  // namespace faulty

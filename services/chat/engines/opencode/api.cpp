#include "services/chat/engines/opencode/api.hpp"

#include "protocol/json/view.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"

namespace troupe::services {
namespace {

/// OpenCode's first requests load the project, which is slow on a busy machine.
constexpr milliseconds request_timeout{120'000};
constexpr std::size_t opencode_body_bytes = std::size_t{256} << 20;

std::shared_ptr<transports::http_client> make_loopback_client(transports::reactor& io) {
  // Only certificates are read elsewhere, and plain HTTP has none.
  const std::shared_ptr<transports::http_context> context{
      new transports::http_context{io, nullptr, {io, transports::system_addresses}}};
  return std::make_shared<transports::http_client>(
      context, transports::dialer::rules{{}, request_timeout, limits{}.header_bytes});
}

opencode_api::response response_of(const std::string& request, int status, std::string body) {
  opencode_api::response made{status};
  protocol::repair_utf8(body);
  if (auto parsed = json_text::parse(std::move(body))) made.body = std::move(*parsed);
  if (status / 100 == 2) return made;
  made.problem = "answered " + request + " with " + std::to_string(status);
  if (const auto words = protocol::json_view{made.body}["data"]["message"].string())
    made.problem += ": " + protocol::escape_line(*words);
  return made;
}

}  // namespace

opencode_api::opencode_api(transports::reactor& io, protocol::url server,
                           const std::string& password, const std::string& project_dir)
    : io_(io),
      server_(std::move(server)),
      authorization_("Basic " + protocol::base64("opencode:" + password)),
      query_("?directory=" + protocol::percent_encode(project_dir)),
      client_(make_loopback_client(io)) {}

transports::http_request opencode_api::request_for(const std::string& method,
                                                   const std::string& path) const {
  transports::http_request made{method, server_, {}, {{"Authorization", authorization_}}};
  made.target.target = path + query_;
  return made;
}

std::shared_ptr<transports::http_exchange> opencode_api::stream(
    const std::string& path, transports::http_handlers handlers) {
  return client_->start(request_for("GET", path), std::move(handlers));
}

void opencode_api::request(const std::string& method, const std::string& path, std::string body,
                           handler done) {
  auto wanted = request_for(method, path);
  if (!body.empty()) {
    wanted.headers.emplace_back("Content-Type", "application/json");
    wanted.body = std::make_shared<std::string>(std::move(body));
  }
  const auto name = method + ' ' + path;
  const auto open = open_.emplace(open_.end(), io_);
  const auto finish = [this, open, done = std::move(done)](const response& outcome) {
    // Erasing the request may destroy this very function.
    const auto report = done;
    open_.erase(open);
    report(outcome);
  };
  open->limit.set(std::chrono::steady_clock::now() + request_timeout, [finish, name] {
    finish({.problem = "did not answer " + name + " in " + protocol::describe(request_timeout)});
  });
  open->exchange =
      client_->start(std::move(wanted),
                     {[open](const transports::response_head& head, const protocol::url*) {
                        open->status = head.status;
                      },
                      [open, finish, name](std::string_view piece) {
                        if (open->body.append(piece).size() > opencode_body_bytes)
                          finish({.problem = "answered " + name + " with more than " +
                                             protocol::describe_bytes(opencode_body_bytes)});
                      },
                      [open, finish, name](const std::optional<error>& failure) {
                        finish(failure ? response{.problem = failure->message}
                                       : response_of(name, open->status, std::move(open->body)));
                      }});
}

}  // namespace troupe::services

#include "services/chat/http/routes.hpp"

#include <charconv>
#include <filesystem>
#include <list>

#include "protocol/chat/records.hpp"
#include "protocol/http/failure.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/tools/names.hpp"
#include "services/chat/http/event_stream.hpp"

namespace troupe::services {
namespace {

using exchange_handle = std::shared_ptr<transports::response_writer>;
using any_request = decltype(actors::chat_command::what);

transports::outbound_response failure_response(const error& failure) {
  const std::map<errc, int> statuses{{errc::usage, 400},        {errc::config, 500},
                                     {errc::denied, 403},       {errc::untrusted, 403},
                                     {errc::unknown_chat, 404}, {errc::limit, 429}};
  const auto known = statuses.find(failure.code);
  return {known != statuses.end() ? known->second : 503, "application/json",
          protocol::write_failure(failure)};
}

std::string body_of(const actors::chat_value& value) {
  if (const auto* info = std::get_if<chat_info>(&value)) return protocol::write_chat_info(*info);
  if (const auto* all = std::get_if<std::vector<chat_info>>(&value))
    return protocol::write_chats(*all);
  if (const auto* models = std::get_if<std::vector<model_info>>(&value))
    return protocol::write_models(*models);
  if (const auto* turn = std::get_if<std::uint64_t>(&value))
    return protocol::object_writer{}.raw("turn", std::to_string(*turn)).str();
  if (const auto* text = std::get_if<json_text>(&value)) return std::string{text->text()};
  return "{}";
}

result<std::uint64_t> number_from(const std::string& text, const std::string& name) {
  std::uint64_t number = 0;
  const auto [end, wrong] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (text.empty() || (wrong == std::errc{} && end == text.data() + text.size())) return number;
  return error{errc::usage, name + " must be a whole number"};
}

/// As a chat's project is stored.
std::string real_path(const std::string& path) {
  std::error_code failure;
  const auto real = std::filesystem::canonical(path, failure);
  return failure || !path.starts_with('/') ? path : real.string();
}

/// One request's target and body. Reading a wrong one throws `bad_result`.
class route_request {
 public:
  explicit route_request(const transports::inbound_request& asked) : asked_(asked) {
    auto path = std::string_view{asked.target}.substr(0, asked.target.find('?'));
    while (path.size() > 1) {
      path.remove_prefix(1);
      const auto end = std::min(path.find('/'), path.size());
      segments_.push_back(protocol::percent_decode(path.substr(0, end)));
      path.remove_prefix(end);
    }
  }

  /// `*` stands for any segment.
  bool is(std::string_view method, std::initializer_list<std::string_view> path) const {
    return asked_.method == method &&
           std::ranges::equal(path, segments_, [](std::string_view wanted, const std::string& got) {
             return wanted == "*" || wanted == got;
           });
  }

  std::string segment(std::size_t index) const {
    return index < segments_.size() ? segments_[index] : "";
  }

  std::string query(const std::string& name) const {
    const auto mark = asked_.target.find('?');
    const auto all = mark == std::string::npos ? "" : '&' + asked_.target.substr(mark + 1);
    const auto at = all.find('&' + name + '=');
    if (at == std::string::npos) return {};
    const auto start = at + name.size() + 2;
    auto value = all.substr(start, all.find('&', start) - start);
    std::ranges::replace(value, '+', ' ');
    return protocol::percent_decode(value);
  }

  template <class Read>
  auto body(Read read) const {
    const auto parsed = json_text::parse(asked_.body.empty() ? "{}" : asked_.body).value();
    return read(parsed).value();
  }

  std::uint64_t resume_point() const {
    const auto header = protocol::header_value(asked_.headers, "Last-Event-ID");
    return number_from(header.empty() ? query("after") : header, "Last-Event-ID or after").value();
  }

 private:
  const transports::inbound_request& asked_;
  std::vector<std::string> segments_;
};

actors::restricted_token limits_of(const serving::authenticator::holder& from) {
  if (!from || !from->allow) return {};
  actors::restricted_token limited{from->name};
  for (const auto& pattern : *from->allow) limited.allow.push_back("mcp__" + pattern);
  return limited;
}

/// A token's patterns limit the chats that it starts.
chat_options limited(chat_options options, const actors::restricted_token& from) {
  if (from.owner.empty()) return options;
  if (protocol::as_limit(options.allow))
    throw bad_result{{errc::denied, "this token has its own `allow`; use `deny` to narrow it"}};
  options.allow = from.allow;
  return options;
}

any_request request_in(const route_request& asked, const actors::restricted_token& from) {
  namespace chat_op = actors::chat_op;
  if (asked.is("GET", {"chats"})) return chat_op::list{};
  if (asked.is("POST", {"chats"}))
    return chat_op::start{limited(asked.body(protocol::read_chat_options), from)};
  if (asked.is("GET", {"chats", "models"}))
    return chat_op::models{
        {asked.query("engine"), {}, asked.query("account"), asked.query("node")}};
  if (asked.is("GET", {"chats", "*"})) return chat_op::describe{};
  if (asked.is("DELETE", {"chats", "*"})) return chat_op::remove{};
  if (asked.is("GET", {"chats", "*", "events"})) return chat_op::read_events{asked.resume_point()};
  if (asked.is("POST", {"chats", "*", "turns"}))
    return chat_op::send_prompt{asked.body(protocol::read_chat_prompt)};
  if (asked.is("GET", {"chats", "*", "turns", "*"}))
    return chat_op::await_turn{number_from(asked.segment(3), "a turn").value()};
  if (asked.is("POST", {"chats", "*", "requests", "*"}))
    return chat_op::answer{asked.segment(3), asked.body(protocol::read_chat_answer)};
  if (asked.is("POST", {"chats", "*", "cancel"})) return chat_op::cancel{};
  if (asked.is("POST", {"chats", "*", "fork"})) return chat_op::fork{};
  throw bad_result{{errc::usage,
                    "the routes are GET and POST /chats, GET /chats/models, GET and DELETE "
                    "/chats/ID, and below that GET events, POST turns, GET turns/N, POST "
                    "requests/ID, POST cancel and POST fork"}};
}

class chat_http_routes final : public serving::chat_routes {
 public:
  chat_http_routes(transports::reactor& io, std::shared_ptr<chat_client> client, bool any_project)
      : client_(std::make_shared<reactor_chat_client>(io, std::move(client))),
        any_project_(any_project) {}

  ~chat_http_routes() override {
    streams_.clear();
    client_->close();
  }

  void serve(const transports::inbound_request& request, const exchange_handle& exchange,
             const serving::authenticator::holder& from) override {
    const route_request asked{request};
    actors::chat_command command{.chat = asked.segment(1), .limited = limits_of(from)};
    try {
      command.what = request_in(asked, command.limited);
    } catch (const bad_result& wrong) {
      return exchange->respond(failure_response(wrong.error()));
    }
    if (any_project_) command.from.project = real_path(asked.query("project"));
    command.is_project_only = !any_project_ || !command.from.project.empty();
    std::optional<std::uint64_t> after;
    // A stream begins only once the chat is known to exist.
    if (const auto* read = std::get_if<actors::chat_op::read_events>(&command.what)) {
      after = read->after;
      command.what = actors::chat_op::describe{};
    }
    exchange->on_gone = client_->ask(
        std::move(command), [this, exchange, from, after](actors::chat_outcome outcome) {
          if (from && from->revoked) outcome = error{errc::denied, "the token has been revoked"};
          if (!outcome) return exchange->respond(failure_response(outcome.error()));
          if (!after) return exchange->respond({200, "application/json", body_of(*outcome)});
          open_stream(std::get<chat_info>(*outcome), *after, exchange, from);
        });
  }

  void end_streams(bool all) override {
    streams_.remove_if(
        [all](const event_stream& each) { return all || (each.holder && each.holder->revoked); });
  }

 private:
  void open_stream(const chat_info& chat, std::uint64_t after, const exchange_handle& exchange,
                   const serving::authenticator::holder& from) {
    if (after > chat.last_sequence)
      return exchange->respond(
          failure_response({errc::usage, "the chat has no event " + std::to_string(after)}));
    if (!exchange->open()) return;
    const auto added = streams_.emplace(streams_.end(), client_, chat.id, after, exchange, from);
    added->start([this, added] { streams_.erase(added); });
  }

  const std::shared_ptr<reactor_chat_client> client_;
  const bool any_project_;
  std::list<event_stream> streams_;
};

}  // namespace

std::unique_ptr<serving::chat_routes> make_chat_routes(transports::reactor& io,
                                                       std::shared_ptr<chat_client> client,
                                                       bool any_project) {
  return std::make_unique<chat_http_routes>(io, std::move(client), any_project);
}

}  // namespace troupe::services

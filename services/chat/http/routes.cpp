#include "services/chat/http/routes.hpp"

#include <charconv>
#include <filesystem>
#include <list>

#include "protocol/chat/records.hpp"
#include "protocol/http/failure.hpp"
#include "protocol/http/url.hpp"
#include "protocol/tools/names.hpp"
#include "services/chat/http/event_stream.hpp"
#include "services/chat/value_json.hpp"
#include "transports/http/server/route_table.hpp"

namespace troupe::services {
namespace {

using response_ptr = std::shared_ptr<transports::response_writer>;
using any_request = decltype(actors::chat_command::what);

transports::outbound_response failure_response(const error& failure) {
  const std::map<errc, int> statuses{{errc::usage, 400},        {errc::config, 500},
                                     {errc::denied, 403},       {errc::untrusted, 403},
                                     {errc::unknown_chat, 404}, {errc::limit, 429}};
  const auto known = statuses.find(failure.code);
  return {known != statuses.end() ? known->second : 503, "application/json",
          protocol::write_failure(failure)};
}

result<std::uint64_t> number_from(const std::string& text, const std::string& name) {
  std::uint64_t number = 0;
  const auto [end, wrong] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (text.empty() || (wrong == std::errc{} && end == text.data() + text.size())) return number;
  return error{errc::usage, name + " must be a whole number"};
}

/// Resolves a path in the way that a chat's project was resolved when it was stored.
std::string real_path(const std::string& path) {
  std::error_code failure;
  const auto real = std::filesystem::canonical(path, failure);
  return failure || !path.starts_with('/') ? path : real.string();
}

/// Reads the parts of one request. Each method throws `bad_result` if its part is wrong.
class chat_request_reader {
 public:
  chat_request_reader(const transports::inbound_request& asked,
                      transports::path_parameters parameters)
      : asked_(asked), parameters_(parameters) {}

  /// What the route's wildcard with that index matched.
  std::string parameter(std::size_t index) const {
    return protocol::percent_decode(parameters_.at(index));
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
  const transports::path_parameters parameters_;
};

actors::restricted_token limits_of(const serving::authenticator::holder& from) {
  // Any other chat can run commands, and uses the gateway's own logins.
  if (!from || (!from->allow && (from->person.empty() || from->admin))) return {};
  actors::restricted_token limited{from->id()};
  for (const auto& pattern : from->allow.value_or(std::vector<std::string>{"*"}))
    limited.allow.push_back("mcp__" + pattern);
  return limited;
}

/// A token's patterns limit the chats that it starts.
void apply_token(chat_options& options, const actors::restricted_token& token) {
  if (token.owner.empty()) return;
  if (protocol::as_limit(options.allow))
    throw bad_result{{errc::denied, "this token has its own `allow`; use `deny` to narrow it"}};
  options.allow = token.allow;
}

namespace chat_op = actors::chat_op;

/// Turns an HTTP request into a request to the chat manager.
using request_parser = any_request (*)(const chat_request_reader&);

template <class Operation>
any_request without_arguments(const chat_request_reader& /*asked*/) {
  return Operation{};
}

/// In each pattern the first wildcard is the chat's id, or a rule's number.
constexpr auto chat_route_rows = std::to_array<transports::route<request_parser>>({
    {"GET", "/chats",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::list{asked.query("search")};
     }},
    {"POST", "/chats",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::start{asked.body(protocol::read_chat_options)};
     }},
    {"GET", "/chats/models",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::models{
           {asked.query("engine"), {}, asked.query("account"), asked.query("node")}};
     }},
    {"GET", "/chats/rules", without_arguments<chat_op::list_rules>},
    {"DELETE", "/chats/rules/*",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::forget_rule{number_from(asked.parameter(0), "a rule").value()};
     }},
    {"PATCH", "/chats/*",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::configure{asked.body(protocol::read_chat_changes)};
     }},
    {"GET", "/chats/*/checkpoints", without_arguments<chat_op::list_checkpoints>},
    {"GET", "/chats/*/diff",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::diff{number_from(asked.query("turn"), "a turn").value()};
     }},
    {"POST", "/chats/*/restore",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::restore{asked.body(protocol::read_restore_options)};
     }},
    {"GET", "/chats/*", without_arguments<chat_op::describe>},
    {"DELETE", "/chats/*", without_arguments<chat_op::remove>},
    {"GET", "/chats/*/events",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::read_events{asked.resume_point()};
     }},
    {"POST", "/chats/*/turns",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::send_prompt{asked.body(protocol::read_chat_prompt)};
     }},
    {"GET", "/chats/*/turns/*",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::await_turn{number_from(asked.parameter(1), "a turn").value()};
     }},
    {"POST", "/chats/*/requests/*",
     [](const chat_request_reader& asked) -> any_request {
       return chat_op::answer{asked.parameter(1), asked.body(protocol::read_chat_answer)};
     }},
    {"POST", "/chats/*/cancel", without_arguments<chat_op::cancel>},
    {"POST", "/chats/*/fork", without_arguments<chat_op::fork>},
});

error no_such_route() {
  return {
      errc::usage,
      "the routes are GET and POST /chats, GET /chats/models, GET /chats/rules, DELETE "
      "/chats/rules/N, GET, PATCH and DELETE /chats/ID, and below that GET events, POST turns, "
      "GET turns/N, POST requests/ID, POST cancel, POST fork, GET checkpoints, GET diff and POST "
      "restore"};
}

/// Serves the chat routes, and owns their event streams.
class chat_http_routes final : public serving::chat_routes {
 public:
  chat_http_routes(transports::reactor& io, std::shared_ptr<chat_client> client, bool any_project)
      : client_(std::make_shared<reactor_chat_client>(io, std::move(client))),
        any_project_(any_project) {}

  ~chat_http_routes() override {
    streams_.clear();
    client_->close();
  }

  void serve(const transports::inbound_request& request, const response_ptr& response,
             const serving::authenticator::holder& from) override {
    const auto route = transports::route_table<request_parser>{chat_route_rows}.find(request);
    if (!route) return response->respond(failure_response(no_such_route()));
    const chat_request_reader asked{request, route.parameters};
    actors::chat_command command{.chat = asked.parameter(0), .limited = limits_of(from)};
    try {
      command.what = route.row->handler(asked);
      if (std::holds_alternative<chat_op::forget_rule>(command.what)) command.chat.clear();
      if (auto* start = std::get_if<chat_op::start>(&command.what))
        apply_token(start->options, command.limited);
    } catch (const bad_result& wrong) {
      return response->respond(failure_response(wrong.error()));
    }
    if (any_project_) command.from.project = real_path(asked.query("project"));
    command.is_project_only = !any_project_ || !command.from.project.empty();
    if (from && !from->person.empty() && std::holds_alternative<chat_op::send_prompt>(command.what))
      note_prompt(from, command.chat);
    std::optional<std::uint64_t> after;
    // A stream begins only once the chat is known to exist.
    if (const auto* read = std::get_if<chat_op::read_events>(&command.what)) {
      after = read->after;
      command.what = chat_op::describe{};
    }
    response->on_gone = client_->ask(
        std::move(command), [this, response, from, after](actors::chat_outcome outcome) {
          if (from && from->revoked) outcome = error{errc::denied, "the token has been revoked"};
          if (!outcome) return response->respond(failure_response(outcome.error()));
          if (!after)
            return response->respond({200, "application/json", write_chat_value(*outcome)});
          open_stream(std::get<chat_info>(*outcome), *after, response, from);
        });
  }

  void end_streams(bool all) override {
    streams_.remove_if([all](const event_stream& each) {
      return all || (each.holder && each.holder->has_lapsed());
    });
    std::erase_if(prompted_, [this](const auto& each) {
      if (!each.first->revoked) return false;
      for (const auto& chat : each.second)
        client_->ask({.chat = chat,
                      .what = chat_op::cancel{},
                      .is_project_only = true,
                      .limited = limits_of(each.first)},
                     [](const actors::chat_outcome&) {});
      return true;
    });
  }

 private:
  void note_prompt(const serving::authenticator::holder& from, const std::string& chat) {
    constexpr std::size_t most_remembered = 1024;
    auto& chats = prompted_[from];
    std::erase(chats, chat);
    if (chats.size() == most_remembered) chats.pop_front();
    chats.push_back(chat.substr(0, most_remembered));
  }

  void open_stream(const chat_info& chat, std::uint64_t after, const response_ptr& response,
                   const serving::authenticator::holder& from) {
    if (after > chat.last_sequence)
      return response->respond(
          failure_response({errc::usage, "the chat has no event " + std::to_string(after)}));
    if (!response->open()) return;
    const auto added = streams_.emplace(streams_.end(), client_, chat.id, after, response, from);
    added->start([this, added] { streams_.erase(added); });
  }

  const std::shared_ptr<reactor_chat_client> client_;
  const bool any_project_;
  std::list<event_stream> streams_;
  /// The chats that each person has last sent prompts to, whose turns end with their rights.
  std::map<serving::authenticator::holder, std::list<std::string>> prompted_;
};

}  // namespace

std::unique_ptr<serving::chat_routes> make_chat_routes(transports::reactor& io,
                                                       std::shared_ptr<chat_client> client,
                                                       bool any_project) {
  return std::make_unique<chat_http_routes>(io, std::move(client), any_project);
}

}  // namespace troupe::services

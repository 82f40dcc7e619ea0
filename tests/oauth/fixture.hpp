#pragma once

#include <future>
#include <optional>
#include <string>

#include <troupe/troupe.hpp>

#include "tests/oauth/mock/issuer.hpp"
#include "tests/support/process_watch.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"
#include "transports/store/database.hpp"

namespace troupe::test {

using conduct = mock_issuer::conduct;

/// `ok`, or the error's code and message.
template <class T>
std::string told(const result<T>& outcome) {
  if (outcome) return "ok";
  return std::string{to_string(outcome.error().code)} + ": " + outcome.error().message;
}

/// Makes the tokens in a store as much older as if that time had passed.
inline void age_tokens(const std::string& store, std::chrono::seconds by) {
  const std::int64_t shift = milliseconds{by}.count();
  transports::database{store}.run(
      "UPDATE credential SET record = json_set(record, '$.obtainedAt', record->>'obtainedAt' - ?1,"
      " '$.expiresAt', record->>'expiresAt' - ?1) WHERE slot LIKE 'login%'",
      {shift});
}

/// Hosts with real threads and one server, `far`, which wants a login.
struct login_fixture {
  temp_dir dir;
  std::optional<mock_issuer> issuer{std::in_place};
  config setup{
      .servers = {{.name = "far", .transport = transport_kind::http, .url = issuer->mcp_url()}},
      .project_dir = dir.path(),
      .environment = string_map{{"PATH", "/usr/bin:/bin"}}};
  host_options options{.autostart = false, .store = dir.path() / "data/store.db"};
  std::optional<troupe::host> running;

  server_config& entry() { return setup.servers.front(); }
  troupe::host& host() { return running ? *running : running.emplace(setup, options); }

  /// As if another process took over, with the configuration as it is now.
  void restart() { running.reset(); }

  login_options agreeing() {
    return {[this](const std::string& link) { mock_issuer::visit(issuer->approve(link)); }};
  }

  std::string log_in(const std::string& name = "far") {
    return told(host().login(name, agreeing()).get());
  }

  /// A login that has shown its link, and waits.
  std::pair<pending<void>, std::string> begin_login() {
    const auto shown = std::make_shared<std::promise<std::string>>();
    auto login =
        host().login("far", {[shown](const std::string& link) { shown->set_value(link); }});
    auto link = shown->get_future();
    CAF_REQUIRE(link.wait_for(patience) == std::future_status::ready);
    return {std::move(login), link.get()};
  }

  pending<tool_result> begin_call(const std::string& name = "far") {
    return host().main_scope().call(tool_id{name, "whoami"}, json::object());
  }

  /// The `Authorization` that the server saw, or the failure.
  static std::string text_of(const result<tool_result>& outcome) {
    return outcome ? outcome->text() : told(outcome);
  }
  std::string call(const std::string& name = "far") { return text_of(begin_call(name).get()); }

  /// The `Authorization` that it would be sent, or the failure.
  std::string token() {
    auto filled = host().resolve("far").get();
    return filled ? filled->headers["Authorization"] : told(filled);
  }

  void age(std::chrono::seconds by) const { age_tokens(options.store.value_or(""), by); }
};

}  // namespace troupe::test

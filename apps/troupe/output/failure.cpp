#include "apps/troupe/output/failure.hpp"

#include "apps/troupe/syntax/command.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {

int exit_status(errc code) {
  switch (code) {
    case errc::server_error:
    case errc::limit:
    case errc::cancelled:
      break;
    case errc::usage:
    case errc::config:
    case errc::unknown_server:
    case errc::unknown_tool:
    case errc::unknown_chat:
    case errc::server_removed:
    case errc::server_disabled:
      return 2;
    case errc::untrusted:
    case errc::needs_auth:
    case errc::denied:
      return 3;
    case errc::unreachable:
    case errc::suspended:
    case errc::timeout:
    case errc::connection_lost:
    case errc::state_lost:
      return 4;
  }
  return 1;
}

std::string without_subject(const error& failure, const std::string& server) {
  const auto subject = "server " + in_quotes(server) + ": ";
  return failure.message.substr(failure.message.starts_with(subject) ? subject.size() : 0);
}

std::string failure_text(const error& failure, const style& theme) {
  constexpr std::string_view margin = "       ";
  const auto lines =
      indent(protocol::escape_text(protocol::trim(failure.message)), margin, theme.columns);
  auto out = theme.red("error:") + (lines.empty() ? "\n" : lines.substr(margin.size() - 1));
  if (failure.delivery == delivery::may_have_run)
    out += indent(theme.yellow("The call may have run. Check its effect before you repeat it."),
                  margin);
  return out;
}

std::string failure_json(const error& failure) {
  const auto body = protocol::object_writer{}
                        .string("code", to_string(failure.code))
                        .string("message", failure.message)
                        .string("delivery", to_string(failure.delivery))
                        .raw("rpc", failure.rpc.text())
                        .str();
  return protocol::object_writer{}.raw("error", body).str();
}

}  // namespace troupe::cli

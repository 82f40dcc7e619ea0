#include "protocol/http/refusal.hpp"

#include <algorithm>
#include <array>

#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/read_frames.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::protocol {
namespace {

template <class Value>
bool is_among(Value value, std::initializer_list<Value> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  const auto lower = lower_case(text);
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return lower.find(phrase) != std::string::npos; });
}

/// Ends between words: one that is cut short could be most of a secret, and escape redaction.
std::string excerpt_of(std::string_view text) {
  constexpr std::size_t longest = 200;
  text = trim(text);
  if (text.size() > longest) text = text.substr(0, text.find_last_of(" \"", longest) + 1);
  return escape_line(text);
}

bool is_page(const unexpected_response& answer) {
  return answer.media_type == "text/html" ||
         lower_case(trim(answer.body).substr(0, 9)) == "<!doctype";
}

std::string describe_page(const unexpected_response& answer) {
  constexpr std::string_view tag = "<title>";
  std::string words = "an HTML page";
  if (const auto at = lower_case(answer.body).find(tag); at != std::string::npos) {
    const auto title = std::string_view{answer.body}.substr(at + tag.size());
    words += " titled \"" + excerpt_of(title.substr(0, title.find('<'))) + '"';
  }
  if (answer.status == 200 || answer.status == 511)
    words += " instead of MCP; that may be a login page, or the URL may be wrong";
  return words;
}

std::string describe_answer(const unexpected_response& answer, json_view rpc) {
  auto words = "answered HTTP " + std::to_string(answer.status);
  if (!answer.other_origin.empty())
    words += " (redirected to " + escape_line(answer.other_origin) + ", which gets no credentials)";
  if (answer.status == 407) words += " (the proxy wants a name and password in its URL)";
  if (answer.status == 429) words += " (too many requests)";
  if (answer.retry_after) words += " (retry after " + describe(*answer.retry_after) + ')';
  if (is_page(answer)) return words + " with " + describe_page(answer);
  const auto said = excerpt_of(rpc["message"].string().value_or(answer.body));
  return said.empty() ? words : words + ": " + said;
}

/// A request that is sent again on this evidence must not have run, so a tool's own complaint about
/// some session is not enough.
bool names_session(const unexpected_response& answer, bool own_reply, std::int64_t code) {
  if (!own_reply) return mentions(answer.body, {"session", "not initialized"});
  return is_among<std::int64_t>(code, {-32000, -32001, rpc_code::invalid_request}) &&
         mentions(answer.body, {"session id", "session-id", "session not found", "invalid session",
                                "unknown session", "session expired"});
}

bool offers_modern(json_view rpc) {
  for (const auto& version : rpc["data"]["supported"].elements())
    if (version.value.is(modern_revision)) return true;
  return false;
}

}  // namespace

bool mentions_session(json_view rpc_error) {
  constexpr std::size_t longest_read = 1024;
  return mentions(rpc_error.text().substr(0, longest_read), {"session", "not initialized"});
}

http_refusal classify_response(const sent_request& asked, const unexpected_response& answer) {
  using kind = http_refusal::kind;
  constexpr std::size_t deepest = 64;
  auto line = answer.body;
  std::ranges::replace(line, '\n', ' ');
  std::vector<frame> frames;
  if (!is_page(answer)) read_frames(std::move(line), deepest, frames);
  const auto text = frames.empty() ? json_text{} : frames.front().text;
  const rpc_message message{text};
  const auto code = message.error["code"].integer().value_or(0);
  const bool own_reply = !message.error.empty() && asked.id != 0 && own_id(message.id) == asked.id;
  const bool modern_error = is_among<std::int64_t>(
      code,
      {rpc_code::header_mismatch, rpc_code::missing_capability, rpc_code::unsupported_version});
  const auto status = answer.status;

  const bool not_run =
      is_among(status, {401, 403, 404, 405, 406, 407, 411, 413, 414, 415, 421, 429, 431, 511});
  http_refusal verdict{own_reply ? kind::rpc_error : kind::failed,
                       {errc::server_error, describe_answer(answer, message.error),
                        not_run ? delivery::not_sent : delivery::may_have_run,
                        message.error.empty() ? json_text{} : slice(text, message.error)},
                       is_among(status, {400, 404, 405}) && !modern_error};
  if (!own_reply && is_among(status, {502, 503, 504})) verdict.what = kind::unavailable;
  if (asked.opening) return verdict;

  const bool wants_session = status == 400 && names_session(answer, own_reply, code);
  const bool lost_session =
      status == 404 && asked.in_session && (!own_reply || names_session(answer, own_reply, code));
  if (status == 400 && code == rpc_code::unsupported_version) {
    if (!asked.modern || !offers_modern(message.error)) verdict.what = kind::other_era;
  } else if (asked.modern) {
    const bool turned_away = status == 400 && !own_reply &&
                             is_among<std::int64_t>(code, {-32000, rpc_code::invalid_request});
    if (turned_away || wants_session) verdict.what = kind::other_era;
  } else if (wants_session || lost_session) {
    verdict.what = kind::session_expired;
  }
  if (verdict.what == kind::other_era || verdict.what == kind::session_expired)
    verdict.failure.delivery = delivery::not_sent;
  return verdict;
}

}  // namespace troupe::protocol

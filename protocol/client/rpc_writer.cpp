#include "protocol/client/rpc_writer.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"
#include "protocol/wire/call_meta.hpp"
#include "protocol/wire/cancellation.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::protocol {
namespace {

std::string file_uri(std::string_view path) {
  std::string uri = "file://";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x80 && (std::isalnum(byte) != 0 || c == '/' || c == '-' || c == '.' || c == '_'))
      uri += c;
    else
      append_hex(uri += '%', byte, 2);
  }
  return uri;
}

/// The code that a refusal came with, such as that of a gateway's client, unless it is one that
/// means something else to each side.
int code_for_server(const error& failure) {
  const auto code = rpc_code_of(failure);
  const bool is_local = code >= -32099 && code <= -32000;
  return code == 0 || is_local || !std::in_range<int>(code) ? rpc_code::internal_error
                                                            : static_cast<int>(code);
}

}  // namespace

error error_in(const json_text& text, json_view rpc) {
  constexpr std::size_t longest_message = 4096;
  auto message =
      rpc["message"].string().value_or(std::string{rpc.text().substr(0, longest_message)});
  message = escape_text(std::string_view{message}.substr(0, longest_message));
  if (const auto code = rpc["code"].integer()) message += " (error " + std::to_string(*code) + ")";
  return {errc::server_error, std::move(message), delivery::may_have_run, slice(text, rpc)};
}

std::int64_t rpc_code_of(const error& failure) {
  return json_view{failure.rpc}["code"].integer().value_or(0);
}

std::string_view members_of(json_view object) {
  return object.is_object() ? trim(object.text().substr(1, object.text().size() - 2)) : "";
}

void rpc_writer::set_modern(bool modern, bool with_logs) {
  meta_ = modern ? modern_meta(capabilities(true), with_logs ? "info" : "") : "";
}

std::string rpc_writer::modern_meta(std::string_view declared, std::string_view log_level) const {
  const auto meta = object_writer{}
                        .string(meta_key::protocol_version, modern_revision)
                        .raw(meta_key::client_capabilities, declared)
                        .raw(meta_key::client_info, client_info())
                        .raw(meta_key::log_level, log_level.empty() ? "" : json_string(log_level))
                        .str();
  return std::string{members_of(json_view{meta})};
}

request_id rpc_writer::request(std::string_view method, members params, bool progress,
                               const header_list& mirrored, const gateway_call_context* gateway,
                               json_view callers_meta) {
  const auto id = std::to_string(++last_id_);
  std::size_t size = 0;
  for (const auto piece : params) size += piece.size();
  constexpr std::size_t envelope_bytes = 128;
  // Written by hand so that large arguments are copied only once.
  std::string text;
  text.reserve(envelope_bytes + method.size() + size + meta_.size() + callers_meta.text().size() +
               (gateway != nullptr ? envelope_bytes + gateway->capabilities.size() : 0));
  text.append(R"({"jsonrpc":"2.0","id":)").append(id).append(R"(,"method":)");
  append_json_string(text, method);
  text += R"(,"params":{)";
  for (const auto piece : params) text += piece;
  if (progress || modern()) {
    text.append(size > 0 ? "," : "").append(R"("_meta":{)");
    if (gateway != nullptr && modern())
      text += modern_meta(gateway->capabilities, gateway->log_level);
    else
      text += meta_;
    if (progress) text.append(modern() ? "," : "").append(R"("progressToken":)").append(id);
    for (const auto& [key, value] : callers_meta.members())
      if (!is_connection_meta_key(key.string().value_or("")))
        text.append(",").append(key.text()).append(":").append(value.text());
    text += '}';
  }
  text += "}}";
  out_.send_mirrored(std::move(text), last_id_, mirrored);
  return last_id_;
}

void rpc_writer::cancel(request_id id, std::string_view reason) {
  out_.withdraw(id);
  out_.send(write_cancellation(std::to_string(id), reason), 0);
}

void rpc_writer::notify(std::string_view method, std::string_view params) {
  out_.send(write_notification(method, params), 0);
}

void rpc_writer::answer(json_view id, const reply& outcome) {
  out_.send(outcome
                ? write_result(id.text(), outcome->text())
                : write_error(id.text(), code_for_server(outcome.error()), outcome.error().message),
            0);
}

void rpc_writer::refuse(json_view id, std::string_view method) {
  constexpr std::size_t longest_shown = 100;
  out_.send(write_error(id.text(), rpc_code::method_not_found,
                        "Method not found: " + std::string{method.substr(0, longest_shown)}),
            0);
}

request_id rpc_writer::initialize(std::string_view revision) {
  set_modern(false);
  if (revision < "2025-11-25")
    legacy_elicitation_ =
        std::min(legacy_elicitation_,
                 revision < "2025-06-18" ? elicitation_form::absent : elicitation_form::plain);
  return request("initialize", {members_of(object_writer{}
                                               .string("protocolVersion", revision)
                                               .raw("capabilities", capabilities(false))
                                               .raw("clientInfo", client_info())
                                               .finish())});
}

bool rpc_writer::simplify_capabilities() {
  if (!std::exchange(profile_.relayed, {}).declared.empty()) return true;
  if (!profile_.elicitation || legacy_elicitation_ == elicitation_form::absent) return false;
  legacy_elicitation_ = legacy_elicitation_ == elicitation_form::with_modes
                            ? elicitation_form::plain
                            : elicitation_form::absent;
  return true;
}

bool rpc_writer::can_ask(std::string_view method) const {
  // The gateway's client has the last word on what it can be asked.
  if (profile_.relayed.replaces_own && !modern() && method != "roots/list") return true;
  return (profile_.elicitation && method == "elicitation/create") ||
         (profile_.roots == roots_source::asked && method == "roots/list") ||
         (profile_.sampling && method == "sampling/createMessage");
}

json_text roots_of(const std::vector<std::string>& places) {
  return unchecked_json(array_of(places, [](const std::string& place) {
    return object_writer{}.string("uri", place.starts_with('/') ? file_uri(place) : place).str();
  }));
}

json_text rpc_writer::roots() const {
  const auto& list = profile_.root_list;
  return object_writer{}.raw("roots", list.empty() ? "[]" : list.text()).finish();
}

/// Roots do not come straight from the client, so Troupe may have some although it has none.
std::string rpc_writer::mirrored_capabilities() const {
  const json_view declared{profile_.relayed.declared};
  object_writer out;
  for (const auto& [key, value] : declared.members())
    if (!key.is("roots")) out.raw(*key.string(), value.text());
  const bool has_roots = !profile_.root_list.empty();
  if (!declared["roots"].empty() && (has_roots || profile_.roots == roots_source::asked))
    return out.raw("roots", declared["roots"].text()).str();
  return out.raw("roots", has_roots ? "{}" : "").str();
}

/// A modern server gets the capabilities of a gateway's client with each of that client's calls.
std::string rpc_writer::capabilities(bool modern) const {
  if (profile_.relayed.replaces_own && !modern) return mirrored_capabilities();
  object_writer extensions;
  for (const auto& [key, value] : json_view{profile_.relayed.declared}["extensions"].members())
    if (!key.is(extension::tasks)) extensions.raw(*key.string(), value.text());
  const auto extended = extensions.raw(extension::tasks, modern ? "{}" : "").str();
  constexpr std::array<std::string_view, 3> elicitation{"", "{}", R"({"form":{},"url":{}})"};
  const auto form = modern ? elicitation_form::with_modes : legacy_elicitation_;
  return object_writer{}
      .raw("roots",
           profile_.roots == roots_source::asked || !profile_.root_list.empty() ? "{}" : "")
      .raw("elicitation",
           profile_.elicitation ? elicitation.at(static_cast<std::size_t>(form)) : "")
      .raw("sampling", profile_.sampling ? "{}" : "")
      .raw("extensions", extended != "{}" ? extended : "")
      .str();
}

std::string rpc_writer::client_info() const {
  return object_writer{}.string("name", profile_.name).string("version", profile_.version).str();
}

}  // namespace troupe::protocol

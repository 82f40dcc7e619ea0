#include "protocol/client/handshake.hpp"

#include "protocol/client/empty_objects.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::protocol {
namespace {

constexpr int max_probes = 3;

bool lists_modern_revision(json_view versions) {
  for (const auto& version : versions.elements())
    if (version.value.is(modern_revision)) return true;
  return false;
}

server_identity identity_in(const json_text& answer, std::string revision) {
  const json_view view{answer};
  return {std::move(revision),
          repair_empty_objects_in_capabilities(slice(answer, view["capabilities"])),
          view["instructions"].string().value_or(""),
          slice(answer, view["serverInfo"].is_object() ? view["serverInfo"]
                                                       : view["_meta"][meta_key::server_info])};
}

error refusal(const std::string& message, json_text rpc = {}) {
  return {errc::unreachable, message, delivery::not_sent, std::move(rpc)};
}

/// What to say of a server that has answered the probe with nothing but revisions unknown here.
std::optional<error> no_shared_revision(const reply& answer) {
  constexpr std::size_t longest_shown = 200;
  if (!answer && rpc_code_of(answer.error()) != rpc_code::unsupported_version) return {};
  const auto versions = answer ? json_view{*answer}["supportedVersions"]
                               : json_view{answer.error().rpc}["data"]["supported"];
  std::string names;
  for (const auto& version : versions.elements()) {
    const auto name = version.value.string().value_or("");
    if (name == modern_revision || !legacy_revision_meant(name).empty()) return {};
    names.append(names.empty() ? "" : ", ").append(name);
  }
  if (names.empty()) return {};
  return refusal("speaks only MCP " + escape_line(names.substr(0, longest_shown)) +
                 ", which Troupe does not");
}

/// Older servers on the Java SDK refuse an `initialize` that has any member unknown to them.
bool may_concern_capabilities(const error& failure) {
  const auto code = rpc_code_of(failure);
  return failure.code == errc::server_error && code != rpc_code::method_not_found &&
         code != rpc_code::unsupported_version;
}

}  // namespace

handshake::handshake(rpc_writer& out, handshake_plan plan, time_point now)
    : out_(out), plan_(std::move(plan)) {
  if (may_initialize() && (plan_.expected == era::legacy || !may_probe()))
    send_initialize();
  else
    send_probe(now);
}

bool handshake::may_probe() const {
  return plan_.pinned == "auto" || plan_.pinned == modern_revision;
}

bool handshake::may_initialize() const {
  return plan_.pinned != modern_revision;
}

void handshake::send_probe(time_point now) {
  ++probes_;
  out_.set_modern(true);
  open_probe_ = out_.request("server/discover");
  // A server that is known to be modern is only slow, and would settle for the older era.
  const bool falls_back = may_initialize() && !initialize_sent_ && plan_.expected != era::modern;
  deadline_ = falls_back ? expiry(now, plan_.probe_timeout) : never;
}

void handshake::send_initialize() {
  initialize_sent_ = true;
  deadline_ = never;
  const auto revision =
      is_legacy_revision(plan_.pinned) ? std::string_view{plan_.pinned} : legacy_revisions.front();
  open_initialize_ = out_.initialize(revision);
}

bool handshake::on_reply(request_id id, const reply& answer, time_point now) {
  if (outcome_ || (id != open_probe_ && id != open_initialize_)) return false;
  if (id == open_probe_)
    on_discovered(answer, now);
  else
    on_initialized(answer, now);
  return true;
}

void handshake::on_discovered(const reply& answer, time_point now) {
  open_probe_ = 0;
  // `initialize` is still tried, since servers of both eras list only their modern revisions.
  if (auto unknown = no_shared_revision(answer)) refusal_ = std::move(unknown);
  const auto code = answer ? errc::server_error : answer.error().code;
  const bool wants_login = code == errc::needs_auth || code == errc::denied;
  was_probe_lost_ = code == errc::connection_lost;
  if (wants_login || (was_probe_lost_ && !may_initialize()))
    refusal_ = {wants_login ? code : errc::unreachable, answer.error().message};
  if (answer && lists_modern_revision(json_view{*answer}["supportedVersions"])) {
    discovered_ = identity_in(*answer, std::string{modern_revision});
  } else if (!answer && rpc_code_of(answer.error()) == rpc_code::unsupported_version &&
             lists_modern_revision(json_view{answer.error().rpc}["data"]["supported"]) &&
             probes_ < max_probes) {
    return send_probe(now);
  } else if (!may_initialize()) {
    if (!wants_login && !was_probe_lost_)
      refusal_ = refusal("does not speak MCP " + plan_.pinned + ", which its entry demands" +
                         (answer ? "" : ": " + answer.error().message));
  } else if (!initialize_sent_) {
    return send_initialize();
  }
  decide(now, false);
}

void handshake::on_initialized(const reply& answer, time_point now) {
  open_initialize_ = 0;
  if (answer) {
    const auto revision = json_view{*answer}["protocolVersion"].string().value_or("");
    if (const auto meant = legacy_revision_meant(revision); !meant.empty()) {
      // A server that answered both was only slow, so next time it gets the probe again.
      finish(identity_in(*answer, std::string{meant}),
             discovered_ || was_probe_lost_ ? era::unknown : era::legacy);
      return out_.notify("notifications/initialized");
    }
    constexpr std::size_t longest_shown = 40;
    refusal_ = refusal("offered MCP revision \"" + escape_line(revision.substr(0, longest_shown)) +
                       "\", which Troupe does not speak");
  } else if (!refusal_) {
    const auto& cause = answer.error();
    refusal_ =
        refusal((cause.rpc.empty() ? "" : "refused the handshake: ") + cause.message, cause.rpc);
  }
  if (!answer && !discovered_ && may_concern_capabilities(answer.error()) &&
      out_.simplify_capabilities())
    return send_initialize();
  if ((probes_ == 0 || was_probe_lost_) && may_probe()) return send_probe(now);
  decide(now, false);
}

void handshake::on_deadline(time_point now) {
  if (now < deadline_) return;
  if (initialize_sent_)
    decide(now, true);
  else
    send_initialize();
}

void handshake::decide(time_point now, bool out_of_time) {
  if (open_probe_ != 0 || open_initialize_ != 0) {
    if (!discovered_ && !refusal_) {
      deadline_ = never;
      return;
    }
    if (!out_of_time) {
      deadline_ = expiry(now, plan_.probe_timeout);
      return;
    }
  }
  if (discovered_)
    finish(*discovered_, era::modern);
  else if (refusal_)
    finish(*refusal_, era::unknown);
}

void handshake::finish(result<server_identity> outcome, era verdict) {
  for (const auto id : {open_probe_, open_initialize_})
    if (id != 0) out_.withdraw(id);
  const bool modern = verdict == era::modern;
  out_.set_modern(modern, modern && json_view{outcome->capabilities}["logging"].is_object());
  open_probe_ = open_initialize_ = 0;
  deadline_ = never;
  verdict_ = verdict;
  outcome_ = std::move(outcome);
}

void handshake::list_open_requests(std::vector<request_id>& out) const {
  for (const auto id : {open_probe_, open_initialize_})
    if (id != 0) out.push_back(id);
}

bool handshake::probe_is_suspect() const {
  return !outcome_ && probes_ > 0 && may_initialize() && plan_.expected != era::legacy;
}

}  // namespace troupe::protocol

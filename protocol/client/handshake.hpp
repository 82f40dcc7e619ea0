#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/client/rpc_writer.hpp"
#include "protocol/time.hpp"

namespace troupe::protocol {

enum class era : std::uint8_t { unknown, legacy, modern };

/// How to open a connection.
struct handshake_plan {
  /// `auto`, `legacy` or a revision.
  std::string pinned = "auto";
  /// With `legacy`, `initialize` goes first and the probe is only the fallback.
  era expected = era::unknown;
  std::chrono::milliseconds probe_timeout{0};
};

/// Finds out which era a server speaks, and opens the conversation in it.
///
///   server/discover   initialize           outcome
///   modern answer     not sent             modern
///   other answer      sent then            as initialize answers
///   silence           sent after timeout   legacy if it succeeds, else as the probe answers
///
/// Once one of two open requests is answered, the other gets one more timeout. A refused
/// `initialize` is sent again with plainer capabilities, for as long as there are any. If the probe
/// was lost on its way, it is sent again after that.
class handshake {
 public:
  handshake(rpc_writer& out, handshake_plan plan, time_point now);

  /// False if `id` is not a request of this handshake.
  bool on_reply(request_id id, const reply& answer, time_point now);
  void on_deadline(time_point now);
  time_point deadline() const { return deadline_; }
  void list_open_requests(std::vector<request_id>& out) const;

  /// Set once the handshake is over.
  const std::optional<result<server_identity>>& outcome() const { return outcome_; }

  /// What is worth remembering for the next launch.
  era verdict() const { return verdict_; }

  /// Whether an exit now could be the probe's doing.
  bool probe_is_suspect() const;

 private:
  void send_probe(time_point now);
  void send_initialize();
  void on_discovered(const reply& answer, time_point now);
  void on_initialized(const reply& answer, time_point now);
  void decide(time_point now, bool out_of_time);
  void finish(result<server_identity> outcome, era verdict);
  bool may_probe() const;
  bool may_initialize() const;

  rpc_writer& out_;
  handshake_plan plan_;
  request_id open_probe_ = 0;
  request_id open_initialize_ = 0;
  int probes_ = 0;
  bool initialize_sent_ = false;
  /// Whether the last probe failed in a way that says nothing about the era.
  bool was_probe_lost_ = false;
  time_point deadline_ = never;
  std::optional<server_identity> discovered_;
  std::optional<error> refusal_;
  std::optional<result<server_identity>> outcome_;
  era verdict_ = era::unknown;
};

}  // namespace troupe::protocol

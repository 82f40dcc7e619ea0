#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>

#include <troupe/error.hpp>

#include "protocol/sharing/ownership.hpp"

namespace troupe::protocol {

/// Which clients have state in a server's process, and which have lost theirs without knowing.
///
///   clean --a write ran--> written --the process ended--> lost --acknowledged--> clean
///
/// While a client's state is lost, its writes are refused. Its caller acknowledges the loss as it
/// passes an error on, so every write that was made before the client could know is refused too.
class state_loss_tracker {
 public:
  /// Numbers a loss, so that a late acknowledgement cannot hide a newer one. 0 is none.
  using loss_id = std::uint64_t;
  /// The loss of whatever ran the server before this tracker began.
  static constexpr loss_id inherited_loss = 1;

  /// `earlier_writers` had state in a process that is gone.
  explicit state_loss_tracker(const std::set<client_id>& earlier_writers);

  void on_write_accepted(client_id client);
  /// Comes once for each accepted write.
  void on_write_ended(client_id client, bool may_have_run);

  void on_process_started() { is_running_ = true; }
  void on_process_ended();
  /// The client had state in another process, which this one replaces.
  void on_state_lost(client_id client);

  loss_id loss_of(client_id client) const;
  /// Whether it has lost more than the writes that failed with the process.
  bool has_lost_earlier_writes(client_id client) const;
  void acknowledge(client_id client, loss_id loss);
  /// The client has asked for a restart, and so expects nothing of its state.
  void forget(client_id client);

  /// The clients that would have to be told if this tracker ended now.
  std::set<client_id> writers() const;
  /// Whether `writers` has changed since the last call.
  bool take_change();

 private:
  struct record {
    std::size_t open_writes = 0;
    bool written = false;
    loss_id loss = 0;
    bool lost_only_open_writes = false;
  };

  using position = std::map<client_id, record>::iterator;

  record& record_of(client_id client);
  void lose(record& state, bool is_open_write);
  void drop_if_clean(position at);

  std::map<client_id, record> records_;
  loss_id last_loss_ = inherited_loss;
  bool is_running_ = false;
  bool changed_ = false;
};

/// The answer to a write of a client whose state is lost.
error state_lost_error();

/// Whether a call that fails with this code tells its client that the server's process is gone.
bool reveals_restart(errc code);

}  // namespace troupe::protocol

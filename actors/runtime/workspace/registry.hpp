#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "actors/runtime/workspace/registry_inputs.hpp"

namespace troupe::actors {

/// What one name means in a workspace.
struct registered_server {
  server_config entry;
  bool trusted = true;
  bool removed = false;
  /// 0 if nothing runs for it.
  slot_id slot = 0;
  /// The digest of its sharing criteria. `copy` numbers the entries of one workspace that have the
  /// same.
  std::string identity;
  std::size_t copy = 0;
  server_facts facts;
  /// Whether the server has reported its `facts`, and how many commands to start or connect it has
  /// yet to answer.
  bool reported = false;
  std::size_t starts_pending = 0;
  std::size_t connects_pending = 0;
  /// For a command: the gate of the newest tool that the server had when it joined.
  std::uint64_t earlier_gate = 0;
  /// See `selected_server`.
  std::string distrust;
  /// How often the host has disconnected it, and whether it has just done so.
  std::uint64_t disconnects = 0;
  bool stays_idle = false;
  /// See `entry_probe`.
  json_text default_roots;
  /// Whether its `!command`s have to be run, or are being run, to see if its copy still suits it.
  enum class check : std::uint8_t { none, due, running } credentials_check = check::none;
  /// The digest of what they last printed, if they have been checked.
  std::string credentials_digest;
  /// How many server commands wait for that check.
  std::size_t commands_held = 0;
  /// Whether it is for a changed entry that has yet to take the name: see `candidates.cpp`.
  bool is_candidate = false;
  /// Why the candidate for this name has failed.
  std::optional<error> change_error;

  std::string sharing_key() const { return identity + '#' + std::to_string(copy); }
  server_info info() const;
  /// Why it cannot be called or connected at all.
  std::optional<error> refusal() const;
  /// Adds the server's name and the file of its entry to the message.
  error attribute(error failure) const;
};

/// Maps a workspace's names to servers. An entry that the host has `put` wins over the
/// configuration's, and a removal wins over both. A change acquires and releases only the servers
/// that it affects.
class server_registry {
 public:
  class listener {
   public:
    virtual void on_acquired(registered_server& added) = 0;
    /// `is_replaced` if another server takes its name at once.
    virtual void on_released(const registered_server& gone, bool is_replaced) = 0;
    /// `now` is null if the name is gone.
    virtual void on_changed(const std::string& name, const registered_server* now) = 0;

   protected:
    ~listener() = default;
  };

  server_registry(listener& owner, slot_id slot_base, bool uses_candidates)
      : owner_(owner), uses_candidates_(uses_candidates), last_slot_(slot_base) {}

  void configure(const std::vector<configuration::selected_server>& servers, shared<config> whole,
                 shared<settings> rules, shared<string_map> environment, shared<disk_probe> disk);
  /// For the entries that are `put`. Takes effect with the next `configure`.
  void withhold(std::vector<std::string> private_names);
  /// Takes all of another registry's inputs.
  void follow(registry_inputs inputs);
  void put(server_config entry);
  /// Uses `entry` in place of a registered server's own, until that changes. It keeps the trust and
  /// the launch policy of that one. `before_release` runs if it needs another copy.
  void renew_entry(server_config entry, const std::function<void()>& before_release);
  void remove(const std::string& name, bool tombstone);
  void revive(const std::string& name);
  /// Releases the server's copy and acquires another.
  void renew(registered_server& used);
  /// Stops the server for this registry and for those that follow it, and acquires an idle copy.
  void disconnect(const std::string& name);
  void note_reload();
  /// Comes before `configure`.
  void override_share(std::optional<share_mode> share) { share_ = share; }
  void set_starts_servers(bool starts);

  /// The server of a changed entry that starts beside the one which has the name. May be null.
  registered_server* candidate_for(const std::string& name);
  /// Gives the name to its connected candidate. The caller announces that.
  registered_server& promote(const std::string& name);
  /// Releases the name's candidate, if it has one, and applies the changed entry at once.
  void apply_change(const std::string& name);

  const registry_inputs& inputs() const { return inputs_; }
  /// Whether `inputs` has changed since the last call.
  bool take_change() { return std::exchange(changed_, false); }
  /// The server's entry with the defaults that the settings give it.
  server_config effective_entry(const registered_server& server) const;

  const configuration::launch_policy& policy_of(const std::string& name) const;
  const configuration::launch_policy& policy_of(const registered_server& server) const;
  result<registered_server*> find(const std::string& name);
  registered_server* find(slot_id slot);
  std::map<std::string, registered_server>& servers() { return servers_; }
  const std::map<std::string, registered_server>& servers() const { return servers_; }

 private:
  /// A changed entry, and the server that is started for it.
  struct candidate {
    configuration::selected_server selected;
    registered_server server;
  };

  void stage_changes(const registry_inputs& earlier);
  bool stage_change(const configuration::selected_server& running, const disk_probe& earlier_disk);
  void identify(registered_server& server, const server_config& as_configured,
                const configuration::launch_policy& policy, const disk_probe& disk) const;
  const configuration::selected_server* selected(const std::string& name) const;
  void reconcile_all();
  void reconcile(const std::string& name, const std::function<void()>& before_release = {});
  void acquire(registered_server& added);
  void release(registered_server& used, bool is_replaced);

  listener& owner_;
  const bool uses_candidates_;
  registry_inputs inputs_;
  bool changed_ = false;
  std::optional<share_mode> share_;
  std::map<std::string, registered_server> servers_;
  std::map<std::string, candidate> candidates_;
  std::map<slot_id, registered_server*> by_slot_;
  std::map<std::string, std::set<std::size_t>> copies_;
  slot_id last_slot_;
};

}  // namespace troupe::actors

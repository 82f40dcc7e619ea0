#pragma once

#include <climits>
#include <cstddef>

#include "apps/keeper/child_spec.hpp"
#include "apps/keeper/descendants.hpp"

namespace troupe::keeper {

/// The container of a server that is a `docker run` or `podman run`. It belongs to a daemon, so
/// no signal of the keeper's reaches it.
class oci_container {
 public:
  explicit oci_container(const child_spec& spec);
  oci_container(const oci_container&) = delete;
  oci_container& operator=(const oci_container&) = delete;

  /// The server's command line, made to record the container's id if it starts one.
  const argv_list& command() const { return command_; }

  /// Stops the container, if one is known, giving it `grace_ms` after SIGTERM. Takes bounded time
  /// even if the engine hangs.
  void stop(descendants& children, long grace_ms);

  /// Whether the command starts a container at all.
  bool is_wanted() const { return is_wanted_; }

 private:
  void use_own_id_file(std::size_t run);
  void use_given_id_file(const char* file);

  const child_spec& spec_;
  argv_list command_;
  /// How many words of the command name the engine, with any `env` and its global options.
  std::size_t engine_words_ = 0;
  /// Empty if there is no container to stop.
  char id_file_[PATH_MAX] = "";
  bool is_wanted_ = false;
};

}  // namespace troupe::keeper

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "config/policy/trust.hpp"

/// An overlay is an entry in Troupe's format with no command and no URL, such as
/// `{"deferred": true}`. It changes how Troupe treats the server that another file defines under
/// its name.
///
/// Overlays are applied only once it is known which entry a name means. So trust binds to each
/// entry as it is written, and a user's server stays the user's under a project's overlay.
namespace troupe::configuration {

/// The fields that an overlay can have. None decides what runs, where it runs or what it is given.
constexpr std::string_view overlay_fields =
    "enabled,disabled,startupTimeoutMs,toolTimeoutMs,retryIdempotent,enabledTools,disabledTools,"
    "instructions,deferred,lazy,protocol,share,stateless,roots,required";

/// Most hosts list the tools that they allow by whole names, and there a pattern allows nothing. A
/// project's entry keeps its patterns until it is selected, since its trust covers them.
void drop_allowed_patterns(server_config& entry);

/// Whether the entry has a command or a URL.
bool has_target(const server_config& entry);

/// An entry that is switched off or invalid is not one. It replaces the server like any other.
bool is_overlay(const server_config& entry);

/// The `problem` of an overlay whose name no other entry has.
std::string nothing_to_overlay(const server_config& overlay);

/// The overlays of a configuration that count: the user's, and the project's that are trusted.
class entry_overlay_set {
 public:
  /// `loaded` must outlive this.
  entry_overlay_set(const config& loaded, const fingerprint_set& trusted);

  /// `entry` with the overlays of its name, in order. A field that has its default value changes
  /// nothing, and tool filters only narrow those of the entry.
  server_config applied_to(server_config entry) const;

  /// Each overlay, by its name.
  const std::multimap<std::string_view, const server_config*>& all() const { return overlays_; }

 private:
  std::multimap<std::string_view, const server_config*> overlays_;
};

}  // namespace troupe::configuration

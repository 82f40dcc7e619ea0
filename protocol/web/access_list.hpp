#pragma once

// Who may use the browser workspace.
//
// A browser makes a key pair that its scripts cannot export, and logs in by signing a challenge. A
// link adds one browser's public key to one person, and is then spent. So no password, token or
// cookie exists that another origin could be sent. Times count from 1970.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>
#include <troupe/settings.hpp>

#include "protocol/json/view.hpp"

namespace troupe::web {

/// Each may do all that the earlier ones may.
enum class role : std::uint8_t { viewer, member, owner };

std::string_view name_of(role rank);
result<role> role_named(std::string_view name);

struct person {
  std::string id;
  std::string name;
  role rank = role::viewer;
  /// The one project that they can open, or empty for all.
  std::string project;

  bool may_open(std::string_view path) const { return project.empty() || project == path; }
};

/// The people, the links that have not been used, and the browsers that are logged in.
class access_list {
 public:
  static constexpr auto owner_id = "owner";
  /// A browser that has not been seen for this long needs a new link.
  static constexpr std::chrono::days login_lifetime{30};

  struct login {
    person who;
    /// If the link is for somebody with no more rights than this browser has, it stays unused, and
    /// this is that person's name.
    std::string link_left_for;
    /// Whether the list has changed, and must be saved.
    bool is_change = false;
  };

  /// Reads what `json` wrote.
  explicit access_list(protocol::json_view saved = {});
  std::string json() const;

  /// The owner is first.
  const std::vector<person>& people() const { return people_; }
  /// Null if there is no such person.
  const person* find(std::string_view id) const;
  void name_owner(const std::string& name);

  /// Adds that person, or finds one of the same name, role and project. Gives the id.
  result<std::string> admit(person wanted);
  /// Takes the person's links and browsers away too.
  result<void> remove(std::string_view id);

  void add_link(std::string_view secret, const std::string& person_id, milliseconds expires);
  /// Null unless the link can still be used.
  const person* holder_of_link(std::string_view secret, milliseconds now) const;
  /// When the person's last link expires; zero if none can be used.
  milliseconds invited_until(std::string_view person_id, milliseconds now) const;

  /// For a browser that has proved that it has `key`. `link` may be empty. Fails with `needs_auth`.
  result<login> log_in(const std::string& key, std::string_view link, milliseconds now);
  bool has_browser(std::string_view key, std::string_view person_id) const;
  std::size_t count_browsers(std::string_view person_id) const;
  void log_out(std::string_view key);
  /// Logs the person out everywhere but in that browser, and spends their links.
  void log_out_others(std::string_view person_id, std::string_view key);

 private:
  /// A link by its secret's digest, or a browser by its public key.
  struct grant {
    std::string key;
    std::string person_id;
    milliseconds expires{0};
  };

  static void add_grant(std::vector<grant>& grants, grant added);

  std::vector<person> people_{{owner_id, "Owner", role::owner}};
  std::vector<grant> links_;
  std::vector<grant> browsers_;
};

}  // namespace troupe::web

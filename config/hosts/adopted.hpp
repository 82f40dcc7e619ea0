#pragma once

#include <set>
#include <string>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// Where `troupe adopt` keeps a folder for each file that it has changed, and the record in that.
constexpr auto adoption_folder = "/adopted";
constexpr auto adoption_record = "/record.json";

/// The hosts in whose files `troupe adopt` has wrapped servers. A record that cannot be read is
/// passed over, since `adopt` itself reports it.
std::set<std::string> adopted_hosts(const string_map& environment);

}  // namespace troupe::configuration

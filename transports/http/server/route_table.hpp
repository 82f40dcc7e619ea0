#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "transports/http/server/http_messages.hpp"

namespace troupe::transports {

/// One row of a route table. `Handler` is whatever the table's owner needs to serve the request,
/// such as a pointer to a member function.
template <class Handler>
struct route {
  /// Written as in an `Allow` header, such as `GET, HEAD`. `*` accepts every method.
  std::string_view methods;
  /// A path in which the segment `*` matches any one segment, and a final `**` matches the rest
  /// of the path, which may be empty.
  std::string_view pattern;
  Handler handler;
};

/// The parts of a path that a pattern's wildcards matched, in order and still percent-encoded.
using path_parameters = std::array<std::string_view, 4>;

/// Matches the path of `target`, without its query and one trailing slash, against a pattern.
inline std::optional<path_parameters> match_path(std::string_view pattern,
                                                 std::string_view target) {
  auto path = target.substr(0, target.find('?'));
  if (path.ends_with('/')) path.remove_suffix(1);
  const auto take_segment = [](std::string_view& text) {
    const auto segment = text.substr(0, text.find('/', 1));
    text.remove_prefix(segment.size());
    return segment;
  };
  if (!path.empty() && !path.starts_with('/')) return std::nullopt;
  path_parameters parameters;
  for (std::size_t count = 0; !pattern.empty() && pattern != "/";) {
    const auto wanted = take_segment(pattern);
    if (wanted == "/**") {
      parameters.at(count) = path.substr(path.empty() ? 0 : 1);
      return parameters;
    }
    const auto given = take_segment(path);
    if (wanted == "/*" && !given.empty())
      parameters.at(count++) = given.substr(1);
    else if (wanted != given)
      return std::nullopt;
  }
  return path.empty() ? std::optional{parameters} : std::nullopt;
}

/// Whether `method` is among a route's `methods`.
inline bool accepts_method(std::string_view methods, std::string_view method) {
  if (methods == "*") return true;
  while (!methods.empty()) {
    const auto listed = methods.substr(0, methods.find(", "));
    if (listed == method) return true;
    methods.remove_prefix(std::min(methods.size(), listed.size() + 2));
  }
  return false;
}

/// The 405 response for a path that accepts only the `allowed` methods.
inline outbound_response method_not_allowed(const std::string& allowed) {
  auto response = plain_response(405, "this path takes " + allowed);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

/// Finds the handler for a request's method and path. The first row that matches wins. The table
/// does not own its rows, and a look-up allocates nothing.
template <class Handler>
class route_table {
 public:
  /// The outcome of a look-up. Its parameters point into the request's target.
  struct match {
    /// The first row for the method and the path, or else the first for the path, or else null.
    const route<Handler>* row = nullptr;
    bool method_allowed = false;
    path_parameters parameters;

    explicit operator bool() const { return method_allowed; }
  };

  constexpr explicit route_table(std::span<const route<Handler>> rows) : rows_(rows) {}

  match find(const inbound_request& request) const {
    match path_only;
    for (const auto& row : rows_) {
      const auto parameters = match_path(row.pattern, request.target);
      if (!parameters) continue;
      if (accepts_method(row.methods, request.method)) return {&row, true, *parameters};
      if (path_only.row == nullptr) path_only = {&row, false, *parameters};
    }
    return path_only;
  }

  /// The response to a request that has no match: 405 with `Allow` if a row has its path, and
  /// otherwise 404 with the text `not_found`.
  outbound_response refusal(const inbound_request& request, const std::string& not_found) const {
    std::string allowed;
    for (const auto& row : rows_)
      if (match_path(row.pattern, request.target))
        allowed.append(allowed.empty() ? "" : ", ").append(row.methods);
    return allowed.empty() ? plain_response(404, not_found) : method_not_allowed(allowed);
  }

 private:
  std::span<const route<Handler>> rows_;
};

}  // namespace troupe::transports

#pragma once

#include <algorithm>
#include <string>

namespace troupe::test {

/// JSON from text that has single quotes for double ones.
inline std::string q(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

/// `id` is JSON, and `members` are those of the parameters. All may use single quotes.
inline std::string legacy_request(const std::string& id, const std::string& method,
                                  const std::string& members = {}) {
  return q("{'jsonrpc':'2.0','id':" + id + ",'method':'" + method + "','params':{" + members +
           "}}");
}

/// `meta` holds further members of `_meta`, each after a comma.
inline std::string modern_request(const std::string& id, const std::string& method,
                                  const std::string& members = {},
                                  const std::string& capabilities = "{}",
                                  const std::string& meta = {}) {
  return legacy_request(id, method,
                        members + (members.empty() ? "" : ",") +
                            "'_meta':{'io.modelcontextprotocol/protocolVersion':'2026-07-28',"
                            "'io.modelcontextprotocol/clientCapabilities':" +
                            capabilities + meta + '}');
}

inline std::string initialize(const std::string& revision = "2025-11-25",
                              const std::string& capabilities = "{}") {
  return legacy_request("0", "initialize",
                        "'protocolVersion':'" + revision + "','capabilities':" + capabilities);
}

inline std::string cancellation(const std::string& id) {
  return q("{'jsonrpc':'2.0','method':'notifications/cancelled','params':{'requestId':" + id +
           "}}");
}

inline std::string client_answer(const std::string& id, const std::string& result) {
  return q("{'jsonrpc':'2.0','id':" + id + ",'result':" + result + '}');
}

}  // namespace troupe::test

/// `CHECK_CONTAINS` for a part in single quotes.
#define CHECK_JSON(text, part) CHECK_CONTAINS(text, troupe::test::q(part))

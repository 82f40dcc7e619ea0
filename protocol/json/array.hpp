#pragma once

#include <string>
#include <vector>

#include "protocol/json/writer.hpp"

namespace troupe::protocol {

/// A JSON array of what `spell` makes of each item, without those that it leaves empty.
template <class Items, class Spell>
std::string array_of(const Items& items, Spell spell) {
  std::string out;
  for (const auto& item : items)
    if (const std::string& text = spell(item); !text.empty())
      out.append(out.empty() ? "" : ",").append(text);
  return '[' + out + ']';
}

inline std::string array_of(const std::vector<std::string>& texts) {
  return array_of(texts, [](const std::string& text) { return protocol::json_string(text); });
}

}  // namespace troupe::protocol

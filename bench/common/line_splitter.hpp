#pragma once

#include <string>
#include <string_view>

namespace troupe::bench {

/// Cuts a byte stream into lines, looking at each byte once.
class line_splitter {
 public:
  template <class OnLine>
  void feed(std::string_view data, const OnLine& on_line) {
    for (size_t end; (end = data.find('\n')) != data.npos; data.remove_prefix(end + 1)) {
      std::string_view line = data.substr(0, end);
      if (!held_.empty()) line = held_.append(line);
      if (line.ends_with('\r')) line.remove_suffix(1);
      on_line(line);
      held_.clear();
    }
    held_.append(data);
  }

 private:
  std::string held_;
};

}  // namespace troupe::bench

#pragma once

#include <string>
#include <vector>

namespace troupe::cli {

/// Lines up the cells of each row under those of the first. The cells are escaped already and have
/// no colour. Gives a line for each row, without its line feed.
std::vector<std::string> aligned_rows(const std::vector<std::vector<std::string>>& rows);

/// Rounded for a table: `812 B`, `48 MiB`; `0.4 ms`, `12 s`, `3 h`.
std::string rough_size(std::size_t bytes);
std::string rough_duration(double milliseconds);

}  // namespace troupe::cli

#include "apps/troupe/output/table.hpp"

#include <algorithm>
#include <cmath>

#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {
namespace {

/// With one decimal below 10.
std::string with_unit(double amount, const char* unit) {
  const auto tenths = std::lround(amount * 10);
  if (tenths >= 100 || tenths % 10 == 0) return std::to_string(std::lround(amount)) + ' ' + unit;
  return std::to_string(tenths / 10) + '.' + std::to_string(tenths % 10) + ' ' + unit;
}

}  // namespace

std::vector<std::string> aligned_rows(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    std::size_t width = 0;
    if (column + 1 < rows.front().size())
      for (const auto& row : rows) width = std::max(width, display_width(row[column]) + 2);
    for (std::size_t row = 0; row < rows.size(); ++row) lines[row] += pad(rows[row][column], width);
  }
  return lines;
}

std::string rough_size(std::size_t bytes) {
  auto amount = static_cast<double>(bytes);
  for (const auto* unit : {"B", "KiB", "MiB"}) {
    if (amount < 1024) return with_unit(amount, unit);
    amount /= 1024;
  }
  return with_unit(amount, "GiB");
}

std::string rough_duration(double milliseconds) {
  constexpr std::pair<const char*, double> units[] = {
      {"ms", 1000}, {"s", 60}, {"min", 60}, {"h", 24}};
  auto amount = std::max(milliseconds, 0.1);
  for (const auto& [unit, next] : units) {
    if (amount < next) return with_unit(amount, unit);
    amount /= next;
  }
  return with_unit(amount, "d");
}

}  // namespace troupe::cli

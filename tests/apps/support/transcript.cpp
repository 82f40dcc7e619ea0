#include "tests/apps/support/transcript.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "apps/troupe/syntax/words.hpp"
#include "apps/troupe/terminal/style.hpp"

namespace troupe::test {
namespace {

bool fits_pattern(const nlohmann::json& value, const nlohmann::json& pattern,
                  std::map<std::string, std::string>& names) {
  if (pattern == "#") return value.is_number();
  if (value.type() != pattern.type()) return false;
  if (pattern.is_string()) {
    const auto glob = pattern.get<std::string>();
    if (!glob.starts_with('='))
      return fnmatch(glob.c_str(), value.get<std::string>().c_str(), 0) == 0;
    names[glob.substr(1)] = value;
    return true;
  }
  if (!pattern.is_structured()) return value == pattern;
  for (auto part = pattern.begin(); part != pattern.end(); ++part) {
    const auto fits = [&](const auto& each) { return fits_pattern(each, *part, names); };
    if (pattern.is_array() ? std::none_of(value.begin(), value.end(), fits)
                           : !value.contains(part.key()) || !fits(value[part.key()]))
      return false;
  }
  return true;
}

/// A first word, and the rest.
std::pair<std::string, std::string> split_off(const std::string& text, char separator = ' ') {
  const auto at = text.find(separator);
  return {text.substr(0, at), at == std::string::npos ? "" : text.substr(at + 1)};
}

}  // namespace

std::string transcript_player::play(const std::string& text) {
  std::vector<word_list> steps;
  for (const auto& line : lines_of(text)) {
    if (line.empty() || line.starts_with('#')) continue;
    if (steps.empty() || line.find_first_of("+$&") == 0) steps.emplace_back();
    steps.back().push_back(line);
  }
  for (const auto& step : steps) {
    try {
      run_step(step);
    } catch (const std::exception& difference) {
      return step.front() + '\n' + difference.what();
    }
  }
  return steps.empty() ? "there is nothing to run" : "";
}

void transcript_player::run_step(const word_list& lines) {
  const auto marked = [&](const std::string& mark) {
    word_list found;
    for (const auto& line : lines)
      if (const auto [first, rest] = split_off(line); first == mark) found.push_back(rest);
    return found;
  };
  for (const auto& line : lines)
    if (line.find_first_of("+$&<?>!@") != 0 || line.find(' ') != 1)
      throw std::runtime_error("cannot read " + line);
  const auto [kind, subject] = split_off(filled_in(lines.front()));
  if (kind == "+") {
    const auto [name, content] = split_off(subject);
    write(name, read(name) + content + '\n');
    return;
  }
  auto what = command_in(subject);
  for (const auto& line : marked("<")) what.input += line + '\n';
  if (kind == "&") {
    auto& started = background_.emplace_back(what);
    for (const auto& wanted : marked("!"))
      expect_error(started.wait_for_error(split_off(wanted, '=').first), wanted);
    for (const auto& pattern : marked(">")) {
      word_list next{started.read_line().value_or("")};
      expect_line(next, pattern);
    }
    return;
  }
  const auto ran = test::run(what);
  if (const auto status = marked("?"); ran.status != (status.empty() ? 0 : std::stoi(status[0])))
    throw std::runtime_error("exits with " + std::to_string(ran.status) + ": " + ran.out + ran.err);
  auto printed = lines_of(ran.out);
  for (const auto& pattern : marked(">")) expect_line(printed, pattern);
  for (const auto& wanted : marked("!")) expect_error(ran.err, wanted);
  for (const auto& check : marked("@")) {
    auto content = lines_of(read(split_off(check).first));
    expect_line(content, split_off(check).second);
  }
}

/// Takes the lines up to the one that fits.
void transcript_player::expect_line(word_list& lines, const std::string& pattern) {
  const auto wanted = filled_in(pattern);
  const auto found = std::ranges::find_if(lines, [&](const std::string& line) {
    if (!wanted.starts_with('{')) return fits_pattern(line, wanted, names);
    return fits_pattern(nlohmann::json::parse(line), nlohmann::json::parse(wanted), names);
  });
  if (found == lines.end())
    throw std::runtime_error("lacks " + wanted + "\nin " + cli::join(lines, "\n"));
  lines.erase(lines.begin(), found + 1);
}

void transcript_player::expect_error(const std::string& said, const std::string& wanted) {
  const auto [text, name] = split_off(wanted, '=');
  const auto at = said.find(text);
  if (at == std::string::npos) throw std::runtime_error("lacks " + text + "\nin " + said);
  if (!name.empty()) names[name] = split_off(said.substr(at + text.size()), '\n').first;
}

std::string transcript_player::filled_in(std::string line) const {
  for (const auto& [name, value] : names)
    for (std::size_t at = 0; (at = line.find('%' + name + '%', at)) != std::string::npos;
         at += value.size())
      line.replace(at, name.size() + 2, value);
  return line;
}

command transcript_player::command_in(const std::string& line) const {
  auto what = troupe({});
  for (const auto& word : cli::split_words(line).words) {
    if (what.argv.size() == 1 && word.find('=') != std::string::npos)
      what.env.insert(split_off(word, '='));
    else
      what.argv.push_back(word);
  }
  return what;
}

}  // namespace troupe::test

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "config/formats/entries.hpp"

/// The smallest changes of a file's text, in JSON or TOML, that put `troupe attach NAME --` before
/// an entry's command and take it away again. The command keeps its spelling.
namespace troupe::cli::adoption {

/// Replaces the text from `from` up to `to`.
struct splice {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string text;
};

/// Works out the splices that wrap or unwrap one entry of a file.
class entry_wrap_editor {
 public:
  /// Requires an entry with a command.
  entry_wrap_editor(const configuration::document& file, const configuration::entry_draft& entry);

  /// Whether wrapping has to give the entry an `args`.
  bool lacks_args() const { return !command_.value.is_array() && args_.value.empty(); }

  std::vector<splice> wrap(const std::string& program, std::optional<share_mode> share) const;

  /// Each requires a wrapped entry. With `drop_args`, an `args` that ends up empty goes too.
  std::vector<splice> unwrap(bool drop_args) const;
  splice replace_program(const std::string& program) const;
  splice set_share(share_mode share) const;

 private:
  std::size_t begin(protocol::json_view value) const { return file_.position(value); }
  std::size_t end(protocol::json_view string) const;
  std::string spelling(protocol::json_view string) const;
  std::size_t line_start(std::size_t at) const;
  std::string gap_before(std::size_t at) const;
  bool is_toml_line() const;

  splice prepend(protocol::json_view array, const std::string& words) const;
  splice add_args(const std::string& words) const;
  splice remove_first(protocol::json_view array, bool drop_member) const;

  const configuration::document& file_;
  std::string_view text_;
  std::string name_;
  /// 0 unless the entry is wrapped.
  std::size_t wrapper_words_;
  protocol::json_child command_;
  protocol::json_child args_;
};

/// Requires that no two overlap.
std::string spliced(std::string_view text, std::vector<splice> changes);

}  // namespace troupe::cli::adoption

#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "server/cli/signals.h"

struct editline;
struct history;

namespace tufa {

/// Reads lines from the terminal, with Emacs's keys and a history that is kept in a file.
class LineEditor {
 public:
  /// `signals` are let through while it waits.
  explicit LineEditor(const HeldSignals& signals);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  struct Input {
    enum class Kind : uint8_t { line, interrupt, end } kind;
    std::string line;  // With its newline.
  };
  Input read(std::string prompt);
  void remember(const std::string& entry);

 private:
  const HeldSignals& signals_;
  std::string prompt_;
  std::filesystem::path history_file_;  // Empty if there is no place for one.
  struct history* history_;
  editline* editor_;
};

}  // namespace tufa

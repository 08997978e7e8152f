#include "server/cli/line_editor.h"

#include <histedit.h>

#include <clocale>

namespace tufa {
namespace {

constexpr int history_entries = 1000;

std::filesystem::path find_history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state == nullptr && home == nullptr) return {};
  const std::filesystem::path folder =
      (state != nullptr ? state : std::filesystem::path(home) / ".local/state") / "tufa";
  std::error_code failure;
  if (std::filesystem::create_directories(folder, failure))
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, failure);
  return folder / "history";
}

History* load_history(const std::filesystem::path& file) {
  History* list = history_init();
  HistEvent event{};
  history(list, &event, H_SETSIZE, history_entries);
  history(list, &event, H_SETUNIQUE, 1);
  history(list, &event, H_LOAD, file.c_str());
  return list;
}

}  // namespace

LineEditor::LineEditor(const HeldSignals& signals) : signals_(signals), history_file_(find_history_file()) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // Statements are in UTF-8, whatever the user's locale.
  history_ = load_history(history_file_);
  editor_ = el_init("tufa", stdin, stdout, stderr);
  char* (*const prompt)(EditLine*) = [](EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<LineEditor*>(self)->prompt_.data();
  };
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_PROMPT, prompt);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_, EL_BIND, "^I", "ed-insert", nullptr);  // Pasted SQL has tabs.
  el_set(editor_, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor_, nullptr);

  struct sigaction end_the_read {};
  end_the_read.sa_handler = [](int /*signal*/) {};
  sigaction(SIGINT, &end_the_read, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

LineEditor::Input LineEditor::read(std::string prompt) {
  prompt_ = std::move(prompt);
  int count = 0;
  signals_.let_through();
  const char* line = el_gets(editor_, &count);
  const bool is_interrupted = count < 0 && errno == EINTR;
  signals_.hold();
  if (line != nullptr && count > 0) return {Input::Kind::line, line};
  return {is_interrupted ? Input::Kind::interrupt : Input::Kind::end};
}

// The file is read again, since another shell may have added to it.
void LineEditor::remember(const std::string& entry) {
  HistEvent event{};
  history(history_, &event, H_ENTER, entry.c_str());
  History* stored = load_history(history_file_);
  history(stored, &event, H_ENTER, entry.c_str());
  history(stored, &event, H_SAVE, history_file_.c_str());
  history_end(stored);
}

}  // namespace tufa

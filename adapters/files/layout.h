#pragma once

#include "adapters/files/csv_shape.h"
#include "adapters/files/guess.h"

namespace tufa::files {

/// What the first rows of a file say of it.
struct FileLayout {
  static FileLayout survey(const StoredFile& file, const Settings& settings, size_t sample_rows, Progress& progress);

  struct Field {
    std::string name;
    Guess guess;
    std::string remark;  // Why it is text, if it started as something else.
  };

  std::optional<CsvShape> csv;  // Nothing for JSON.
  std::vector<Field> fields;
  size_t sample_rows = 0;
  double rows = 0;
};

/// The files of a table at one moment, with their fields matched by name.
struct TableLayout {
  /// It surveys only the files that have changed since `earlier`, which may be null.
  static TableLayout of(const std::vector<StoredFile>& files, const Settings& settings, const TableLayout* earlier,
                        Progress& progress);

  struct Column {
    std::string name;
    Type type;
    bool is_declared = false;
    std::string remark;
  };
  struct Part {
    StoredFile file;
    std::shared_ptr<const FileLayout> layout;
    std::vector<size_t> columns;  // For each field.
  };

  std::vector<Column> columns;
  std::vector<Part> parts;
  bool has_decimal_commas = false;  // In any file.
  double rows = 0;
};

}  // namespace tufa::files

#pragma once

#include "core/cancellation.h"
#include "core/spill.h"
#include "server/engine/result.h"
#include "sql/statement.h"

namespace tufa {

/// A statement that can be run many times. PREPARE and the protocol's Parse make the same kind.
struct Prepared {
  Statement statement;
  std::string text;
  std::vector<TypeId> parameter_types;
  std::vector<uint32_t> parameter_oids;  // As the client knows them. Tufa takes a type that it lacks for text.
  std::vector<ResultColumn> columns;     // Of a query, as the client was last told them.
  TimestampTz made{};
  bool is_from_sql = false;
};

/// A statement with its arguments, whose rows are taken a few at a time. DECLARE and the protocol's Bind make the same
/// kind. It starts when it is first read, and then holds its sources' connections until its last row.
class Portal : public std::enable_shared_from_this<Portal> {
 public:
  struct Definition {
    std::shared_ptr<Prepared> prepared;
    std::function<Result(const Cancellation&)> start;
    CursorOptions options;
    std::vector<int16_t> formats;  // Of its columns, as Bind gives them.
    TimestampTz made{};
  };

  Portal(Definition definition, std::shared_ptr<MemoryPool> memory)
      : definition_(std::move(definition)),
        kept_(std::move(memory), "a cursor"),
        keeps_rows_(definition_.options.scrolls != false) {}

  const Definition& definition() const { return definition_; }
  /// Those of the prepared statement, until it has started.
  const std::vector<ResultColumn>& columns() const {
    return result_ ? result_->columns : definition_.prepared->columns;
  }

  /// The rows that FETCH would give, and what else the statement has to say. The portal moves as they are pulled.
  Result fetch(FetchStatement::Direction direction, int64_t count, const Cancellation& cancellation);
  /// Reads the rest of its rows ahead, so that it needs nothing more of its sources.
  void read_to_end(const Cancellation& cancellation);

 private:
  class Rows;
  struct Part {
    int64_t rows_before;
    Batch batch;
  };

  void start();
  void load_the_rest();
  void keep(const Part& part);
  /// Reads until there are that many rows. Returns false if there are fewer.
  bool load(int64_t count);
  /// Returns whether there is a row there.
  bool seek(int64_t position);
  const Part& part_with(int64_t position);
  /// Up to `count` rows after the current one, or before it.
  std::optional<Batch> step(int64_t count);
  std::optional<Batch> step_back(int64_t count);
  void check_scrolls() const;

  Definition definition_;
  Cancellation cancellation_;
  std::optional<Result> result_;
  bool has_failed_ = false;
  bool is_complete_ = false;

  Part part_{};                       // The one that was used last.
  BatchStore kept_;                   // All so far, while it keeps them,
  std::vector<int64_t> rows_before_;  // and where each of them starts.
  bool keeps_rows_;
  bool is_reading_ahead_ = false;
  int64_t loaded_ = 0;
  int64_t position_ = 0;  // Of the current row, from 1. It is 0 before the first, and one more than the last after it.
};

}  // namespace tufa

#include "conventions/enumerable/window_frames.h"
#include "core/error.h"
#include "core/functions/time_windows.h"
#include "core/lists.h"

// Ranks, tiles, neighbours, and single values of a frame.

namespace tufa {
namespace {

class FunctionRun final : public WindowCallRun {
 public:
  FunctionRun(const Execution& execution, WindowRows& input, const WindowCall& call)
      : name_(call.function->name),
        type_(execution.columns[call.column].type.id),
        frames_(input, call.frame),
        args_(map_to_vector(call.args, [&](ColumnId arg) { return ColumnCursor(input, arg); })),
        add_(method_for(name_)) {}

  Column compute(RowRange rows) override {
    Vector out(type_, rows.size());
    for (uint32_t row = rows.begin; row < rows.end; ++row) (this->*add_)(row, frames_.partition_of(row), out);
    return Column(std::move(out));
  }

 private:
  using Method = void (FunctionRun::*)(uint32_t row, RowRange all, Vector& out);

  static Method method_for(std::string_view name) {
    if (name == "row_number") return &FunctionRun::row_number;
    if (name == "rank") return &FunctionRun::rank;
    if (name == "dense_rank") return &FunctionRun::dense_rank;
    if (name == "percent_rank") return &FunctionRun::percent_rank;
    if (name == "cume_dist") return &FunctionRun::cume_dist;
    if (name == "ntile") return &FunctionRun::tile;
    if (name == function_name::session_start) return &FunctionRun::session_start;
    if (name == "lag") return &FunctionRun::neighbour<-1>;
    return name == "lead" ? &FunctionRun::neighbour<1> : &FunctionRun::value_in_frame;
  }

  static void copy(ColumnCursor::Cell from, Vector& out) { out.append(from.vector, {&from.index, 1}); }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is a Method.
  void row_number(uint32_t row, RowRange all, Vector& out) { out.append(int64_t{row} - all.begin + 1); }
  void rank(uint32_t row, RowRange all, Vector& out) {
    out.append(int64_t{frames_.peers_of(row).begin} - all.begin + 1);
  }

  void dense_rank(uint32_t row, RowRange all, Vector& out) {
    if (row == all.begin) of_partition_ = frames_.group_number(row);
    out.append(frames_.group_number(row) - *of_partition_ + 1);
  }

  void percent_rank(uint32_t row, RowRange all, Vector& out) {
    out.append(static_cast<double>(frames_.peers_of(row).begin - all.begin) / std::max(all.size() - 1, 1U));
  }

  void cume_dist(uint32_t row, RowRange all, Vector& out) {
    out.append(static_cast<double>(frames_.peers_of(row).end - all.begin) / all.size());
  }

  // The first tiles are larger by one.
  void tile(uint32_t row, RowRange all, Vector& out) {
    if (row == all.begin)
      of_partition_ = args_[0][row].is_null() ? std::nullopt : std::optional<int64_t>(args_[0][row].get<int32_t>());
    if (!of_partition_) return out.append_null();
    const int64_t count = *of_partition_;
    if (count <= 0) throw SqlError(sqlstate::invalid_argument_for_ntile, "argument of ntile must be greater than zero");
    const int64_t small = all.size() / count;
    const int64_t larger = all.size() % count;
    const int64_t place = row - all.begin;
    out.append(
        static_cast<int32_t>(1 + (place < larger * (small + 1) ? place / (small + 1) : (place - larger) / small)));
  }

  template <int64_t direction>
  void neighbour(uint32_t row, RowRange all, Vector& out) {
    if (args_[1][row].is_null()) return out.append_null();
    const int64_t other = row + direction * args_[1][row].get<int32_t>();
    const bool is_there = other >= all.begin && other < all.end;
    copy(is_there ? args_[0][other] : args_[2][row], out);
  }

  // Rows with no time come last, and are a session of their own.
  void session_start(uint32_t row, RowRange all, Vector& out) {
    if (args_[0][row].is_null() || args_[1][row].is_null()) return out.append_null();
    const auto time = args_[0][row].get<int64_t>();
    const int64_t gap = window_length(args_[1][row].get<Interval>());
    if (ends_session(std::exchange(last_time_, time), time, gap) || row == all.begin) of_partition_ = time;
    out.append(*of_partition_);
  }

  /// Counted from 1. It is 0, which no row has, for a NULL.
  int64_t place_wanted(const FrameRows& frame, uint32_t row) {
    if (name_ != "nth_value") return name_ == "first_value" ? 1 : frame[0].size() + frame[1].size() + frame[2].size();
    const ColumnCursor::Cell place = args_[1][row];
    if (place.is_null() || place.get<int32_t>() > 0) return place.get<int32_t>();
    throw SqlError(sqlstate::invalid_argument_for_nth_value, "argument of nth_value must be greater than zero");
  }

  void value_in_frame(uint32_t row, RowRange /*all*/, Vector& out) {
    const FrameRows frame = frames_.rows_for(row);
    int64_t place = place_wanted(frame, row);
    for (RowRange part : frame) {
      if (place > 0 && place <= part.size()) return copy(args_[0][part.begin + place - 1], out);
      place -= part.size();
    }
    out.append_null();
  }

  std::string_view name_;
  TypeId type_;
  FrameFinder frames_;
  std::vector<ColumnCursor> args_;
  Method add_;
  std::optional<int64_t> of_partition_;  // Its first group's number, its number of tiles, or its session's start.
  int64_t last_time_ = 0;
};

}  // namespace

std::unique_ptr<WindowCallRun> run_window_function(const Execution& execution, WindowRows& input,
                                                   const WindowCall& call) {
  return std::make_unique<FunctionRun>(execution, input, call);
}

}  // namespace tufa

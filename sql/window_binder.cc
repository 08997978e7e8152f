#include "sql/window_binder.h"

#include "core/lists.h"

namespace tufa {
namespace {

/// The bits of the grammar's frame options. That for the end of a frame is the next one up from that for its start.
enum FrameOption : int {
  has_frame = 0x1,
  by_rows = 0x4,
  by_groups = 0x8,
  from_current = 0x200,
  from_preceding = 0x800,

  excludes_row = 0x8000,
  excludes_group = 0x10000,
  excludes_ties = 0x20000,
};

[[noreturn]] void refuse(std::string_view reason) { throw SqlError(sqlstate::windowing_error, "{}", reason); }

PendingCalls& allowed_calls(PendingCalls* calls, bool is_allowed, std::string_view clause) {
  if (!is_allowed) refuse(fmt::format("window functions are not allowed in {}", clause));
  return *calls;
}

}  // namespace

WindowBinder::WindowBinder(const ExpressionBinder& clause)
    : b_(clause.b_),
      calls_(allowed_calls(clause.calls_, clause.allowed_.windows, clause.clause_)),
      binder_(clause.within("a window function", {.aggregates = true, .sets = true})) {}

WindowBinder::Definition WindowBinder::find(std::string_view name, Nodes known) {
  for (size_t i = 0; i < known.size(); ++i) {
    if (known[i]->window_def->name == name) return resolve(*known[i]->window_def, known.first(i));
  }
  throw SqlError(sqlstate::undefined_object, R"(window "{}" does not exist)", name);
}

WindowBinder::Definition WindowBinder::resolve(const PgQuery__WindowDef& window, Nodes known) {
  Definition own{
      {window.partition_clause, window.n_partition_clause}, {window.order_clause, window.n_order_clause}, &window};
  if (*window.refname == '\0') return own;
  const Definition base = find(window.refname, known);
  if (!own.partition.empty() || (!own.order.empty() && !base.order.empty()) ||
      (base.frame->frame_options & has_frame) != 0) {
    refuse(fmt::format(R"(cannot override a clause of window "{}")", window.refname));
  }
  return {base.partition, own.order.empty() ? base.order : own.order, &window};
}

ColumnId WindowBinder::input(Expr value) {
  value = typed(b_, value);
  auto known = std::ranges::find(calls_.window_inputs, value, &Assignment::value);
  if (known != calls_.window_inputs.end()) return known->column;
  calls_.window_inputs.push_back({b_.new_column({"window_input", value.type()}), value});
  return calls_.window_inputs.back().column;
}

Expr WindowBinder::bind_offset(const Node& node) {
  const Expr offset = binder_.within("a frame's offset").bind(node);
  if (offset.columns().empty()) return offset;
  throw SqlError(sqlstate::invalid_column_reference, "a frame's offset must not contain variables")
      .at(location_of(node));
}

Frame WindowBinder::bind_frame(const PgQuery__WindowDef& syntax, const Ordering& order,
                               const std::vector<Expr>& sort_values) {
  auto has = [&](int option) { return (syntax.frame_options & option) != 0; };
  using enum Frame::Side;
  Frame frame{.unit = has(by_rows)     ? Frame::Unit::rows
                      : has(by_groups) ? Frame::Unit::groups
                                       : Frame::Unit::range,
              .exclusion = has(excludes_row)     ? Frame::Exclusion::row
                           : has(excludes_group) ? Frame::Exclusion::group
                           : has(excludes_ties)  ? Frame::Exclusion::ties
                                                 : Frame::Exclusion::none};
  if (has(by_groups) && order.empty()) refuse("GROUPS mode requires an ORDER BY clause");
  auto bind_bound = [&](int shift, const Node* offset) -> Frame::Bound {
    if (offset == nullptr) return {has(from_current << shift) ? current : unbounded};
    const Frame::Side side = has(from_preceding << shift) ? preceding : following;
    if (frame.unit != Frame::Unit::range)
      return {side, input(b_.call(function_name::frame_offset,
                                  {b_.cast(bind_offset(*offset), TypeId::int8, Coercion::assignment)}))};
    if (order.size() != 1) refuse("RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
    const TypeId type = sort_values[0].type().id;
    // In a type that cannot overflow, and that an integer's offset does not make inexact.
    const Expr key = b_.cast(sort_values[0], integer_types.contains(type) ? TypeId::numeric
                                             : type == TypeId::date       ? TypeId::timestamp
                                             : type == TypeId::float4     ? TypeId::float8
                                                                          : type);
    std::vector args{key, bind_offset(*offset), b_.boolean((side == preceding) != order[0].descending),
                     b_.boolean((shift == 1) != order[0].descending)};
    if (std::ranges::none_of(b_.functions().overloads(function_name::range_bound),
                             [&](const auto& overload) { return overload.accepted[0] == key.type().id; })) {
      throw not_supported(fmt::format("RANGE with an offset for type {}", info(type).sql_name));
    }
    const Expr limit = b_.call(function_name::range_bound, args);
    frame.key = input(b_.cast(key, limit.type()));
    return {side, input(limit)};
  };
  frame.start = bind_bound(0, syntax.start_offset);
  frame.end = bind_bound(1, syntax.end_offset);
  return frame;
}

Expr WindowBinder::bind(const std::string& name, const PgQuery__FuncCall& call) {
  if (call.agg_distinct != 0 || call.n_agg_order > 0)
    throw not_supported("DISTINCT or ORDER BY in the arguments of a window function");
  ExpressionBinder of_arguments = binder_.within("a window function", {.aggregates = true});
  std::vector<Expr> args = of_arguments.arguments(name, call);
  WindowCall bound{.function = &b_.resolve(name, args)};
  if (!bound.function->is_aggregate() && !bound.function->is_window()) {
    throw SqlError(sqlstate::wrong_object_type,
                   "OVER specified, but {} is not a window function nor an aggregate function", name);
  }
  const Type type = b_.result_of(*bound.function, args);
  if (call.agg_filter != nullptr) {
    if (!bound.function->is_aggregate()) throw not_supported("FILTER for a window function that is no aggregate");
    const Expr filter = of_arguments.bind_as(*call.agg_filter, TypeId::boolean, "FILTER");
    bound.filter = input(filter);
    for (Expr& arg : args)
      arg =
          arg.can_raise() ? b_.special_form(ExprKind::case_when, arg.type(), {filter, arg, b_.null(arg.type())}) : arg;
  }
  bound.args = map_to_vector(args, [&](Expr arg) { return input(arg); });

  const Definition definition = *call.over->name != '\0' ? find(call.over->name, calls_.window_clause)
                                                         : resolve(*call.over, calls_.window_clause);
  auto bind_key = [&](const Node& node) {
    const Expr key = typed(b_, binder_.bind(node));
    check_comparable(key.type());
    return key;
  };
  Window window{b_.one_row(),
                map_to_vector(definition.partition, [&](const Node* key) { return SortKey{input(bind_key(*key))}; })};
  std::vector<Expr> sort_values;
  for (const Node* item : definition.order)
    window.order.push_back(sort_key(*item->sort_by, input(sort_values.emplace_back(bind_key(*item->sort_by->node)))));
  bound.frame = bind_frame(*definition.frame, window.order, sort_values);

  auto alike = std::ranges::find_if(calls_.windows, [&](const Window& other) {
    return other.partition == window.partition && other.order == window.order;
  });
  std::vector<WindowCall>& calls = (alike != calls_.windows.end() ? *alike : calls_.windows.emplace_back(window)).calls;
  for (const WindowCall& earlier : calls) {
    bound.column = earlier.column;
    if (bound == earlier) return b_.column(earlier.column);
  }
  bound.column = b_.new_column({name, type});
  return b_.column(calls.emplace_back(std::move(bound)).column);
}

void apply_windows(Builder& b, Rel& rel, Ordering order, const PendingCalls& calls) {
  std::map<ColumnId, ColumnId> actual;
  std::vector<Assignment> computed;
  for (const Assignment& input : calls.window_inputs) {
    actual[input.column] = input.value.as_column().value_or(input.column);
    if (!input.value.as_column()) computed.push_back(input);
  }
  rel = b.project(rel, computed);

  // The one with the most keys goes first, since its order may serve the others.
  std::vector<Window> windows = calls.windows;
  std::ranges::stable_sort(windows, std::greater(), [](const Window& window) { return window.whole_order().size(); });
  for (Window& window : windows) {
    for (Ordering* keys : {&window.partition, &window.order}) {
      for (SortKey& key : *keys) key.column = actual.at(key.column);
    }
    for (WindowCall& call : window.calls) {
      for (ColumnId& arg : call.args) arg = actual.at(arg);
      for (std::optional<ColumnId>* column :
           {&call.filter, &call.frame.key, &call.frame.start.value, &call.frame.end.value}) {
        if (*column) *column = actual.at(**column);
      }
    }
    window.input = rel;
    const Ordering own = window.whole_order();
    // Where the rows are in its order already, PostgreSQL leaves them as they are.
    if (own.size() <= order.size() && std::equal(own.begin(), own.end(), order.begin())) window.ties = order;
    order = window.whole_order();
    rel = b.make(window);
  }
}

}  // namespace tufa

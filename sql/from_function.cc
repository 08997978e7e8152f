#include "sql/from_function.h"

#include "core/lists.h"
#include "sql/expression_binder.h"

namespace tufa {
namespace {

class FunctionRows {
 public:
  explicit FunctionRows(const Binding& binding) : binding_(binding), b_(binding.b), expand_{b_.one_row()} {}

  /// unnest(a, b) is short for ROWS FROM (unnest(a), unnest(b)).
  void add(const Node& call, Nodes definitions) {
    const PgQuery__FuncCall* plain = call.node_case == PG_QUERY__NODE__NODE_FUNC_CALL ? call.func_call : nullptr;
    const std::string name = plain != nullptr ? builtin_name({plain->funcname, plain->n_funcname}) : "";
    constexpr std::array<std::string_view, 4> record_readers{"json_to_record", "json_to_recordset", "jsonb_to_record",
                                                             "jsonb_to_recordset"};
    if (contains(record_readers, name) && plain->n_args == 1) return add_json_records(name, call, definitions);
    if (name != "unnest" || plain->n_args < 2)
      return add_one(call, definitions, [&](ExpressionBinder& binder) { return binder.bind(call); });
    for (const Node* arg : Nodes(plain->args, plain->n_args))
      add_one(call, {}, [&](ExpressionBinder& binder) { return binder.call("unnest", {binder.bind(*arg)}); });
  }

  FunctionItem finish(const PgQuery__RangeFunction& item) {
    if (item.alias != nullptr && expand_.calls.size() == 1 && is_unnamed_) fields_[0].name = item.alias->aliasname;
    if (item.ordinality != 0) {
      expand_.ordinality = b_.new_column({"ordinality", TypeId::int8});
      fields_.push_back({"ordinality", b_.column(*expand_.ordinality)});
    }
    return {{b_.make(expand_), fields_}, name_, fields_.size() == 1 && fields_[0].value.as_column()};
  }

 private:
  template <class Bind>
  void add_one(const Node& call, Nodes definitions, Bind bind) {
    const Scope nothing;
    PendingCalls calls;
    ExpressionBinder binder(binding_, nothing, "functions in FROM", &calls, {.sets = true});
    Expr value = bind(binder);
    if (calls.sets.empty()) value = binder.call(std::string(function_name::one_row), {value});
    if (calls.sets.size() > 1 || !value.as_column())
      throw not_supported("a set-returning function below the top level of FROM").at(location_of(call));
    const Function& function = *expand_.calls.emplace_back(calls.sets[0]).function;

    const std::string name = default_column_name(binding_, call);
    if (name_.empty()) name_ = name;
    is_unnamed_ = value.type().id != TypeId::record && function.fields.empty();
    if (value.type().id != TypeId::record) {
      if (!definitions.empty())
        throw SqlError(sqlstate::syntax_error,
                       R"(a column definition list is only allowed for functions returning "record")");
      fields_.push_back({is_unnamed_ ? name : function.fields[0].name, value});
    } else {
      append_all(fields_, defined_as(b_.fields_of(value), definitions));
    }
  }

  void add_json_records(const std::string& name, const Node& call, Nodes definitions) {
    if (definitions.empty())
      throw SqlError(sqlstate::syntax_error, R"(a column definition list is required for functions returning "record")")
          .at(location_of(call));
    const std::string kind = name.substr(0, name.find('_'));
    add_one(call, {}, [&](ExpressionBinder& binder) {
      const Expr document = binder.bind_as(*call.func_call->args[0], *type_named(kind), name);
      return name.ends_with("set") ? binder.call(kind + "_array_elements", {document}) : document;
    });
    const Expr object = fields_.back().value;
    fields_.pop_back();
    for (const Node* column : definitions) {
      const std::string key = column->column_def->colname;
      const Type type = bind_type(*column->column_def->type_name);
      const Expr spelt = b_.call(
          function_name::json_column,
          {object, b_.constant(Value::of(key)), b_.constant(Value::of(static_cast<int32_t>(info(type.id).oid)))});
      fields_.push_back({key, b_.cast(spelt, type)});
    }
    is_unnamed_ = false;
  }

  static std::vector<Field> defined_as(std::optional<std::vector<Field>> fields, Nodes definitions) {
    if (!fields) throw not_supported("in FROM, a record whose type varies");
    auto has_type = [](const Field& field, const Node* column) {
      return field.value.type().id == bind_type(*column->column_def->type_name).id;
    };
    if (!definitions.empty() && !std::ranges::equal(*fields, definitions, has_type)) {
      throw SqlError(sqlstate::datatype_mismatch, "function return row and query-specified return row do not match");
    }
    for (size_t i = 0; i < definitions.size(); ++i) (*fields)[i].name = definitions[i]->column_def->colname;
    return *fields;
  }

  const Binding& binding_;
  Builder& b_;
  Expand expand_;
  std::vector<Field> fields_;
  std::string name_;
  bool is_unnamed_ = false;  // The last function's one column.
};

}  // namespace

FunctionItem bind_functions(const Binding& binding, const PgQuery__RangeFunction& item) {
  FunctionRows rows(binding);
  for (const Node* entry : Nodes(item.functions, item.n_functions)) {
    const Nodes parts = items_of(*entry);  // The call, and its column definitions.
    const bool has_own = parts[1]->node_case == PG_QUERY__NODE__NODE_LIST;
    rows.add(*parts[0], has_own ? items_of(*parts[1]) : Nodes(item.coldeflist, item.n_coldeflist));
  }
  return rows.finish(item);
}

}  // namespace tufa

#include "adapters/spark/rows.h"

#include "adapters/spark/arrow_writer.h"
#include "adapters/spark/connect.pb.h"
#include "adapters/spark/dialect.h"

namespace tufa::spark {
namespace {

using Relation = ::spark::connect::Table;

/// It is a balanced tree, since a server reads only so many levels.
Relation union_of(std::span<Relation> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  Relation all;
  Relation::Combine& both = *all.mutable_combine();
  *both.mutable_left() = union_of(parts.first(parts.size() / 2));
  *both.mutable_right() = union_of(parts.subspan(parts.size() / 2));
  both.set_kind(Relation::Combine::UNION);
  both.set_keeps_duplicates(true);
  return all;
}

std::string jdbc_type_of(const Carried& column) {
  switch (column.form()) {
    case Carried::Form::plain: return type_name(column.type.id);
    case Carried::Form::decimal: return decimal_name(*column.digits);
    case Carried::Form::days: return "INT";
    case Carried::Form::micros: return "BIGINT";
    default: return "STRING";
  }
}

std::string value_from_jdbc(const Carried& column, const std::string& name) {
  if (column.form() == Carried::Form::days) return fmt::format("date_from_unix_date({})", name);
  if (column.form() != Carried::Form::micros) return name;
  return fmt::format("CAST(timestamp_micros({}) AS {})", name, type_name(column.type.id));
}

// As options and not as SQL, so that the password is in no statement.
Relation jdbc_relation(const Delivery& delivery, const Settings& settings) {
  constexpr int rows_of_a_fetch = 10'000;
  Relation converted;
  std::vector<std::string> definitions;
  for (const Carried& column : delivery.columns) {
    const std::string name = Delivery::jdbc_name(definitions.size());
    definitions.push_back(name + " " + jdbc_type_of(column));
    converted.mutable_select()->add_items()->mutable_sql()->set_text(
        fmt::format("{} AS {}", value_from_jdbc(column, name), Delivery::column_name(definitions.size() - 1)));
  }
  std::map<std::string, std::string> options = delivery.login.properties;
  options.insert({
      {"url", delivery.login.url},
      {"prepareQuery", fmt::format("/* {} */ ", delivery.label)},
      {"sessionInitStatement", delivery.session_statement},
      {"customSchema", join(definitions, ", ")},
      {"fetchsize", std::to_string(rows_of_a_fetch)},
      {"queryTimeout", std::to_string(std::chrono::ceil<std::chrono::seconds>(settings.jdbc_timeout).count())},
      {"pushDownPredicate", "false"},  // It would trust the source's collations.
  });
  std::vector<Relation> ranges = map_to_vector(delivery.statements, [&](const std::string& statement) {
    Relation range;
    Relation::Read::Source& source = *range.mutable_read()->mutable_source();
    source.set_format("jdbc");
    source.mutable_options()->insert(options.begin(), options.end());
    (*source.mutable_options())["dbtable"] = "(" + statement + ") AS carried";
    return range;
  });
  if (definitions.empty()) return union_of(ranges);
  *converted.mutable_select()->mutable_input() = union_of(ranges);
  return converted;
}

class Rows final : public Stream {
 public:
  Rows(Client& client, const Settings& settings, const ReadRequest& request) : client_(client) {
    client.set_label(request.label);
    for (size_t position = 0; const std::shared_ptr<Delivery>& delivery : request.deliveries) {
      const std::string name = Delivery::table_name(position++);
      delivery->is_by_jdbc() ? create_jdbc_view(name, *delivery, settings) : create_view(name, upload(name, *delivery));
    }
    rows_ = client.run(request.labelled_statement(), request.columns);
  }

  // After a failure the whole session ends, and the views with it.
  std::optional<Batch> next() override {
    std::optional<Batch> batch = rows_->next();
    for (; !batch && !views_.empty(); views_.pop_back()) {
      Work work;
      work.mutable_query()->mutable_catalog()->mutable_drop_temporary_view()->set_name(views_.back());
      client_.perform(std::move(work));
    }
    return batch;
  }

 private:
  void create_view(const std::string& name, Relation relation) {
    Work work;
    auto& view = *work.mutable_command()->mutable_create_view();
    *view.mutable_table() = std::move(relation);
    view.set_name(name);
    view.set_replaces(true);
    client_.perform(std::move(work));
    views_.push_back(name);
  }

  // Spark connects at once, to learn the columns.
  void create_jdbc_view(const std::string& name, const Delivery& delivery, const Settings& settings) try {
    client_.conceal(delivery.login.url);  // It may hold a password.
    create_view(name, jdbc_relation(delivery, settings));
  } catch (SqlError& error) {
    if (error.state.error_class() != sqlstate::source_error.error_class()) throw;
    error.message = fmt::format(R"(cannot read source "{}" by JDBC: {})", delivery.source, error.message);
    error.hint = "Spark needs its driver in spark.driver.extraClassPath, and has to reach it at its url or jdbc_url.";
    throw;
  }

  // In parts, so that neither side has to hold one large message. The rows stay, since a read whose connection turns
  // out to have died is begun again.
  Relation upload(const std::string& name, const Delivery& delivery) {
    constexpr size_t bytes_of_a_part = size_t{4} << 20;
    constexpr size_t batches_of_a_part = 200;
    const std::vector<Carried> filler{{"", TypeId::boolean}};
    const BatchStore& rows = *delivery.rows;
    std::vector<Relation> parts;
    for (size_t next = 0; next < rows.size() || parts.empty();) {
      std::vector<Batch> batches;
      for (size_t bytes = 0; next < rows.size() && bytes < bytes_of_a_part && batches.size() < batches_of_a_part;) {
        Batch& batch = batches.emplace_back(rows[next++]);
        if (batch.columns.empty()) batch.columns.push_back(Column::nulls(TypeId::boolean, batch.rows));
        bytes += batch.heap_bytes();
      }
      Relation part;
      part.mutable_local()->set_arrow(write_arrow(delivery.columns.empty() ? filler : delivery.columns, batches));
      if (parts.empty() && next == rows.size()) return part;
      create_view(fmt::format("{}_{}", name, parts.size() + 1), std::move(part));
      parts.emplace_back().mutable_sql()->set_text("TABLE " + views_.back());
    }
    return union_of(parts);
  }

  Client& client_;
  std::vector<std::string> views_;
  StreamPtr rows_;
};

}  // namespace

StreamPtr read_rows(Client& client, const Settings& settings, const ReadRequest& request) {
  return std::make_unique<Rows>(client, settings, request);
}

}  // namespace tufa::spark

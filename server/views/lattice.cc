#include <bit>

#include "core/keys.h"
#include "core/polling.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/aggregate_steps.h"
#include "optimizer/views/pairing.h"
#include "optimizer/views/roll_up.h"
#include "optimizer/views/tiles.h"
#include "server/views/refresh_session.h"

// The sources are asked once, for the star grouped by all its dimensions. Each tile is made from that.

namespace tufa {
namespace {

template <class... Args>
SqlError unfit(fmt::format_string<Args...> format, Args&&... args) {
  return {sqlstate::invalid_object_definition, format, std::forward<Args>(args)...};
}

/// With a count of the rows, and a sum and a count for each average.
std::vector<AggregateCall> calls_to_store(Builder& b, const Aggregate& group) {
  const std::optional<Rel> split = with_averages_split(b, group);
  std::vector calls{b.aggregate_call("count", {})};
  for (const AggregateCall& call : split ? split->inputs()[0].as<Aggregate>()->calls : group.calls) {
    if (!combining_function(call, b.columns()[call.column].type)) {
      throw unfit("the measure {} cannot be rolled up exactly",
                  Aggregate{group.input, {}, {call}}.describe(b.columns()))
          .with_hint("Cast floats to numeric. For a DISTINCT aggregate, make its argument a dimension.");
    }
    if (std::ranges::none_of(calls, [&](const auto& other) { return is_same_call(call, other); }))
      calls.push_back(call);
  }
  return calls;
}

/// Its outputs are the dimensions, then the calls, then the tests of the joins.
Query finest_query(RefreshSession& session, Builder& b, Catalog& catalog) {
  const MaterializedConfig::Lattice& lattice = *session.config().lattice;
  const Query given = session.bind(b, catalog, session.config().query);
  Metadata metadata(b.columns());
  const Block top = Block::of(b, metadata, given.rel);
  const auto* group = top.inputs[0].rel.as<Aggregate>();
  if (given.outputs.size() != lattice.dimensions + lattice.measures || group == nullptr || top.inputs.size() > 1)
    throw unfit("each dimension must be one expression, and each measure one of aggregates");

  const std::vector<AggregateCall> calls = calls_to_store(b, *group);
  Query query{b.aggregate(group->input, group->keys, calls)};
  for (size_t i = 0; i < lattice.dimensions; ++i) {
    const std::optional<ColumnId> key = top.inlined(b, b.column(given.outputs[i])).as_column();
    if (!key || contains(query.outputs, *key) || contains(query.names, given.names[i])) {
      throw unfit(R"(the dimension "{}" is there twice)", given.names[i])
          .with_hint("Give each a name of its own, as in n.name AS nation.");
    }
    query.outputs.push_back(*key);
    query.names.push_back(given.names[i]);
  }
  for (const AggregateCall& call : calls) {
    query.outputs.push_back(call.column);
    query.names.push_back(Aggregate{group->input, {}, {call}}.describe(b.columns()));
  }
  return session.loosened(b, query, [](const Reference& /*reference*/) { return true; });
}

std::vector<Grain> declared_grains(const MaterializedConfig::Lattice& lattice, const Query& finest) {
  const std::span names = std::span(finest.names).first(lattice.dimensions);
  std::vector<Grain> grains;
  for (const std::vector<std::string>& tile : lattice.tiles) {
    Grain grain = 0;
    for (const std::string& name : tile) {
      const std::vector<size_t> found = Identifier{name}.find_in(names);
      if (found.empty())
        throw unfit(R"(a tile has "{}", which is no dimension)", name)
            .with_hint(fmt::format("They are {}.", join(names, ", ")));
      grain |= Grain{1} << found[0];
    }
    if (!contains(grains, grain)) grains.push_back(grain);
  }
  return grains;
}

class TileMaker {
 public:
  TileMaker(RefreshSession& session, const RefreshSession::Defined& finest, std::shared_ptr<const BatchStore> rows)
      : session_(session),
        dimensions_(session.config().lattice->dimensions),
        definition_(finest.builder, finest.query),
        rows_(std::move(rows)),
        table_(session.table_for(session.config().name, finest.builder->columns(), finest.query, rows_)),
        calls_(definition_.grouping()->calls),
        places_(places_in(*rows_, table_->columns.size(), dimensions_ + calls_.size())) {}

  std::vector<TileSize> estimate_sizes() const {
    constexpr double sampled_rows = 20'000;
    const PollingScope polling(session_.cancellation());
    const double rows = std::max(1.0, *table_->rows);
    const auto one_in = static_cast<uint64_t>(std::ceil(rows / sampled_rows));
    std::vector<std::vector<uint64_t>> sample(dimensions_);
    std::vector<double> bytes(table_->columns.size());
    for (size_t number = 0; number < rows_->size(); ++number) {
      const Batch batch = (*rows_)[number];
      std::vector<uint32_t> taken;
      for (uint32_t row = 0; row < batch.rows; ++row) {
        if (mix_hash(mix_hash(0, number), row) % one_in == 0) taken.push_back(row);
      }
      const Batch part = batch.select(Selection(std::move(taken)));
      for (size_t i = 0; i < dimensions_; ++i) {
        sample[i].resize(sample[i].size() + part.rows);
        hash_column(part.columns[i], std::span(sample[i]).last(part.rows));
      }
      for (size_t i = 0; i < bytes.size(); ++i) bytes[i] += static_cast<double>(batch.columns[i].vector->heap_bytes());
    }
    std::vector<TileSize> sizes;
    for (const double groups : count_groups(sample, rows)) {
      TileSize size{groups, 0};
      for (const size_t output : outputs_of(sizes.size()))
        size.bytes += places_[output] ? groups * bytes[output] / rows : 0;
      sizes.push_back(size);
    }
    return sizes;
  }

  std::pair<Materialization, std::shared_ptr<const BatchStore>> make(Grain grain, size_t number) const {
    const std::string& lattice = session_.config().name;
    const std::vector<size_t> outputs = outputs_of(grain);
    const auto rows = session_.hold([&](Builder& b, Catalog& /*catalog*/) { return query_for(b, outputs); }, false);
    Builder b;
    const Query query = query_for(b, outputs);
    size_t taken = 0;
    auto places =
        map_to_vector(outputs, [&](size_t output) { return places_[output] ? std::optional(taken++) : std::nullopt; });
    return {{fmt::format("{}({})", lattice, join(std::span(query.names).first(std::popcount(grain)), ", ")), lattice,
             definition_.coarsened(outputs),
             session_.table_for(fmt::format("{}_{}", lattice, number), b.columns(), query, rows), std::move(places)},
            rows};
  }

 private:
  std::vector<size_t> outputs_of(Grain grain) const {
    std::vector<size_t> outputs;
    for (size_t output = 0; output < places_.size(); ++output) {
      if (output >= dimensions_ || (grain >> output & 1) != 0) outputs.push_back(output);
    }
    return outputs;
  }

  Query query_for(Builder& b, std::span<const size_t> outputs) const {
    const Rel scan = b.scan(table_, table_->name);
    Aggregate group{scan};
    std::vector<Assignment> results;
    Query query{scan};
    for (const size_t output : outputs) {
      if (!places_[output]) continue;
      const ColumnId column = scan.as<Scan>()->outputs[output];
      query.names.push_back(table_->columns[output].name);
      if (output < dimensions_ || output >= dimensions_ + calls_.size()) {
        group.keys.add(query.outputs.emplace_back(column));
        continue;
      }
      const Type type = b.columns()[column].type;
      group.calls.push_back(
          b.aggregate_call(*combining_function(calls_[output - dimensions_], type), {b.column(column)}));
      results.push_back(
          {query.outputs.emplace_back(b.new_column_like(column)), b.cast(b.column(group.calls.back().column), type)});
    }
    query.rel = b.project(b.make(group), results);
    return query;
  }

  RefreshSession& session_;
  const size_t dimensions_;
  const ViewDefinition definition_;
  const std::shared_ptr<const BatchStore> rows_;
  const TablePtr table_;
  const std::vector<AggregateCall> calls_;
  const std::vector<std::optional<size_t>> places_;
};

QueryMaker finest_maker(RefreshSession& session) {
  return [&session](Builder& b, Catalog& catalog) {
    Query query = finest_query(session, b, catalog);
    declared_grains(*session.config().lattice, query);  // A slip shows before the sources are read.
    return query;
  };
}

}  // namespace

void check_lattice(RefreshSession& session) { session.define(finest_maker(session)); }

Filling fill_lattice(RefreshSession& session) {
  const MaterializedConfig::Lattice& lattice = *session.config().lattice;
  const auto [finest, rows] = session.define_and_hold(finest_maker(session), true);
  const TileMaker maker(session, finest, rows);
  const std::vector<Grain> declared = declared_grains(lattice, finest.query);
  const std::vector<Grain> picked =
      lattice.size > 0 ? pick_tiles(maker.estimate_sizes(), declared, static_cast<double>(lattice.size))
                       : std::vector<Grain>();
  Filling filling;
  size_t bytes = 0;
  for (const Grain grain : concatenated(declared, picked)) {
    auto [tile, held] = maker.make(grain, filling.parts.size() + 1);
    if (bytes + held->bytes() > lattice.size && !contains(declared, grain)) continue;  // The estimate was too low.
    bytes += held->bytes();
    filling.parts.push_back(std::move(tile));
    filling.held.push_back(std::move(held));
  }
  if (filling.parts.empty()) throw SqlError(sqlstate::out_of_memory, "no tile fits in its size");
  return session.finish(std::move(filling));
}

}  // namespace tufa

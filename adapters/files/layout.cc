#include "adapters/files/layout.h"

#include <map>

#include "adapters/files/csv_records.h"
#include "adapters/files/json_records.h"
#include "core/batch.h"
#include "core/lists.h"
#include "core/names.h"

namespace tufa::files {
namespace {

/// The type that most of a column would have, going by the cells after one that does not fit.
TypeId type_of_next(std::span<const Cell> cells, const Settings& settings) {
  constexpr size_t enough = 20;
  Guess guess(settings);
  for (const Cell cell : cells.first(std::min(enough, cells.size()))) guess.add(cell.is_nested() ? Cell() : cell);
  return guess.type();
}

void add_cells(FileLayout::Field& field, Guess& guess, std::span<const Cell> cells, const Block& block,
               const StoredFile& file, const Settings& settings) {
  for (size_t row = 0; row < cells.size(); ++row) {
    if (guess.is_text() && !cells[row].is_nested()) continue;
    TypeId expected = guess.type();
    guess.add(cells[row]);
    if (!guess.is_text() || guess.type() != TypeId::text) continue;
    if (expected == TypeId::unknown) expected = type_of_next(cells.subspan(row + 1), settings);
    if (expected == TypeId::unknown || expected == TypeId::text) continue;
    field.remark = fmt::format(R"(Column "{}" is text, since line {} of file "{}" has no {} there. )"
                               "If that value stands for NULL, add it to null_values.",
                               field.name, block.lines[row], printable(file.name()), Type(expected).to_string());
  }
}

/// A field with no name is known by its place, and one whose name is taken gets a number.
void make_names_unique(std::vector<FileLayout::Field>& fields) {
  std::map<std::string, size_t> uses;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].name.empty()) fields[i].name = fmt::format("column{}", i + 1);
    uses.emplace(fields[i].name, 0);
  }
  for (FileLayout::Field& field : fields) {
    const std::string wanted = field.name;
    if (uses[wanted]++ == 0) continue;
    for (size_t number = 2; uses.contains(field.name); ++number) field.name = fmt::format("{}_{}", wanted, number);
    uses[field.name] = 1;
  }
}

// Headers that people type may differ in case from one file to the next.
size_t place_field(TableLayout& table, const FileLayout& file, const std::string& name) {
  auto& columns = table.columns;
  auto found = std::ranges::find(columns, name, &TableLayout::Column::name);
  if (found == columns.end() && file.csv) {
    found = std::ranges::find_if(columns, [&](const TableLayout::Column& column) {
      return equals_ignoring_case(column.name, name) &&
             !contains(table.parts.back().columns, &column - columns.data()) &&
             std::ranges::count(file.fields, column.name, &FileLayout::Field::name) == 0;
    });
  }
  if (found == columns.end()) found = columns.insert(found, {name});
  return found - columns.begin();
}

void add_part(TableLayout& table, const StoredFile& file, const std::shared_ptr<const FileLayout>& layout) {
  table.parts.push_back({file, layout});
  table.rows += layout->rows;
  for (const FileLayout::Field& field : layout->fields) {
    const size_t place = table.parts.back().columns.emplace_back(place_field(table, *layout, field.name));
    TableLayout::Column& column = table.columns[place];
    column.type = common_type(column.type.id, field.guess.type());
    table.has_decimal_commas |= !field.guess.spelling().may_have_decimal_point;
    if (column.remark.empty()) column.remark = field.remark;
  }
}

// A key of JSON may first come after the sample, but a header has all the names.
void declare(TableLayout& table, const std::string& name, Type type) {
  const std::vector<std::string> names = map_to_vector(table.columns, &TableLayout::Column::name);
  const bool has_headers = std::ranges::any_of(
      table.parts, [](const TableLayout::Part& part) { return part.layout->csv && !part.layout->fields.empty(); });
  auto found = std::ranges::find(names, name);
  if (found == names.end() && has_headers)
    found = std::ranges::find_if(names, [&](const std::string& each) { return equals_ignoring_case(each, name); });
  if (found != names.end()) {
    table.columns[found - names.begin()] = {*found, type, true};
  } else if (has_headers) {
    throw SqlError(sqlstate::source_error, R"(the declared column "{}" is not in file "{}")", name,
                   printable(table.parts[0].file.name()))
        .with_hint(suggest(name, names));
  } else {
    table.columns.push_back({name, type, true});
  }
}

}  // namespace

FileLayout FileLayout::survey(const StoredFile& file, const Settings& settings, size_t sample_rows,
                              Progress& progress) {
  TextWindow window(file, settings.encoding, progress);
  FileLayout layout{.sample_rows = sample_rows};
  std::vector<std::string> names;
  std::unique_ptr<Records> records;
  if (settings.format.value_or(format_by_name(file.path()).value_or(Format::csv)) == Format::csv) {
    names = layout.csv.emplace(CsvShape::of(window, settings)).names;
    std::vector<size_t> all(names.size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = i;
    records = read_csv(window, *layout.csv, all, settings);
  } else {
    records = read_json(window, names, NewKeys::add, settings.splits_objects);
  }

  std::vector<Guess> guesses;
  size_t rows = 0;
  while (rows < sample_rows) {
    const Block& block = records->next(std::min(sample_rows - rows, max_batch_rows));
    while (guesses.size() < names.size())
      layout.fields.push_back({names[guesses.size()], guesses.emplace_back(settings)});
    if (block.rows() == 0) break;
    for (size_t i = 0; i < names.size(); ++i)
      add_cells(layout.fields[i], guesses[i], block.columns[i], block, file, settings);
    rows += block.rows();
  }
  layout.rows = static_cast<double>(rows) / (rows < sample_rows ? 1 : std::min(1.0, window.share_dropped()));

  Guess::settle(guesses, layout.csv ? std::optional(layout.csv->delimiter) : std::nullopt, settings);
  for (size_t i = 0; i < guesses.size(); ++i) {
    guesses[i].heed_name(names[i]);
    layout.fields[i].guess = guesses[i];
  }
  if (!layout.csv) return layout;
  // A delimiter at the end of each line makes no column.
  while (layout.fields.size() > layout.csv->required_fields && layout.fields.back().guess.type() == TypeId::unknown)
    layout.fields.pop_back();
  layout.csv->names.resize(layout.fields.size());
  make_names_unique(layout.fields);
  return layout;
}

TableLayout TableLayout::of(const std::vector<StoredFile>& files, const Settings& settings, const TableLayout* earlier,
                            Progress& progress) {
  constexpr size_t least_sample = 1000;
  const size_t sample_rows =
      std::max(std::min(least_sample, settings.sample_rows), settings.sample_rows / std::max<size_t>(files.size(), 1));
  std::map<std::filesystem::path, const Part*> known;
  for (size_t i = 0; earlier != nullptr && i < earlier->parts.size(); ++i)
    known.emplace(earlier->parts[i].file.path(), &earlier->parts[i]);

  TableLayout table;
  for (const StoredFile& file : files) {
    const auto found = known.find(file.path());
    const bool is_known = found != known.end() && found->second->file.is_same_as(file) &&
                          found->second->layout->sample_rows >= sample_rows;
    add_part(table, file,
             is_known ? found->second->layout
                      : std::make_shared<FileLayout>(FileLayout::survey(file, settings, sample_rows, progress)));
  }
  for (Column& column : table.columns) {
    if (element_of(column.type.id) != TypeId::unknown) continue;
    column.type = is_array(column.type.id) ? array_of(TypeId::text) : TypeId::text;
    column.remark = fmt::format(
        R"(Column "{}" has no values to tell its type by. Declare it under the table's columns.)", column.name);
  }
  for (const auto& [name, type] : settings.columns) declare(table, name, type);
  return table;
}

}  // namespace tufa::files

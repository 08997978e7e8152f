// The bytes of a file, after one that chooses CSV or JSON and the size of the sample.

#include <sys/mman.h>
#include <unistd.h>

#include "adapters/files/rows.h"
#include "fuzz/target.h"

void tufa::try_input(std::string_view input) {
  using namespace files;
  const size_t choice = take_choice(input);
  const Settings settings{.format = choice % 2 == 0 ? Format::csv : Format::json, .sample_rows = choice / 2 + 1};
  static const int descriptor = memfd_create("table", 0);
  expect(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, input.data(), input.size(), 0) == std::ssize(input),
         "a file");
  Progress progress;
  const StoredFile file(fmt::format("/proc/self/fd/{}", descriptor), "table", true);
  const auto layout = std::make_shared<const TableLayout>(TableLayout::of({file}, settings, nullptr, progress));

  std::optional<size_t> first_count;
  for (const TableLayout::Column& column : layout->columns) {
    const TableColumn origin{column.name, column.type};
    const ReadRequest request{.columns = {{.name = column.name, .type = column.type, .origin = &origin}}};
    const StreamPtr stream = read_rows(layout, settings, request, progress);
    size_t count = 0;
    while (const std::optional<Batch> batch = stream->next()) count += batch->rows;
    expect(count == first_count.value_or(count), "as many rows in each column");
    first_count = count;
  }
}

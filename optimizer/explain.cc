#include "optimizer/explain.h"

#include "core/types/text.h"
#include "optimizer/convention.h"

namespace tufa {
namespace {

void add_lines(std::vector<std::string>& lines, Rel rel, const Columns& columns, const std::string& indent) {
  std::string line = indent + std::string(rel.kind().name);
  if (std::string arguments = rel.op().describe(columns); !arguments.empty()) line += " " + arguments;
  const Convention* convention = rel.traits().convention;
  if (convention != nullptr) line += "  [" + convention->name() + "]";
  lines.push_back(printable(line));

  for (Rel input : rel.inputs()) {
    if (const Convention* below = input.traits().convention; below != convention && below != nullptr) {
      lines.push_back(indent + "  " + printable(below->handover(rel, columns)));
    }
    add_lines(lines, input, columns, indent + "  ");
  }
}

}  // namespace

std::vector<std::string> explain(Rel plan, const Columns& columns) {
  std::vector<std::string> lines;
  add_lines(lines, plan, columns, "");
  return lines;
}

}  // namespace tufa

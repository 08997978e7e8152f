#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/evaluator.h"
#include "core/lists.h"

namespace tufa {
namespace {

class ProjectStream final : public Stream {
 public:
  ProjectStream(Execution& execution, const Project& project, const ColumnList& wanted)
      : project_(project),
        evaluator_(execution, ((ColumnSet(wanted) & project.passed) |
                               columns_of(map_to_vector(project.computed, &Assignment::value)))
                                  .list()),
        pick_(with_computed(evaluator_.layout()), wanted),
        input_(execution.open(project.input, evaluator_.layout())) {}
  ProjectStream(const ProjectStream& original, StreamPtr input)
      : project_(original.project_),
        evaluator_(original.evaluator_.twin()),
        pick_(original.pick_),
        input_(std::move(input)) {}

  StreamPtr fork() override {
    const bool may_fork = Evaluator::may_share(map_to_vector(project_.computed, &Assignment::value));
    return may_fork ? std::make_unique<ProjectStream>(*this, input_->fork()) : nullptr;
  }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = input_->next();
    if (!batch) return std::nullopt;
    for (const Assignment& assignment : project_.computed) {
      batch->columns.push_back(evaluator_.evaluate(assignment.value, *batch));
    }
    return pick_(*batch);
  }

 private:
  ColumnList with_computed(ColumnList layout) const {
    append_all(layout, map_to_vector(project_.computed, &Assignment::column));
    return layout;
  }

  const Project& project_;
  Evaluator evaluator_;
  ColumnPicker pick_;
  StreamPtr input_;
};

Cost project_cost(const Project& project, double rows, Metadata& /*metadata*/) {
  return rows * costs::evaluate_row * static_cast<double>(project.computed.size());
}

}  // namespace

void add_project(Enumerable& engine) {
  engine.define<Project, ProjectStream>(project_cost, {keep_input_order<Project>});
  engine.add_rule("implement_project", implement_as_it_is<Project>);
}

}  // namespace tufa

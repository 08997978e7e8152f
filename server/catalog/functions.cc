#include "server/catalog/functions.h"

namespace tufa {

const Functions& functions_in_a_session() {
  // Never destroyed, like the workers that use it.
  static const Functions* const all = [] {
    auto* functions = new Functions(Functions::builtin().extended());
    for (auto add_family : {add_absent_objects, add_object_functions, add_privilege_functions, add_session_functions})
      add_family(*functions);
    return functions;
  }();
  return *all;
}

}  // namespace tufa

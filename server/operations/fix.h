#pragma once

#include <string>
#include <vector>

#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct Fixes {
  struct Written {
    std::string recipe;
    int nodes = 0;
  };
  std::vector<Written> written;
  std::vector<InputError> left_alone;
};

// Writes each inferred count into its recipe as ci.nodes, unless that would change any job of any scope.
Result<Fixes> declare_inferred_nodes(Request request, const store::Store* store);

}  // namespace meshci::operations

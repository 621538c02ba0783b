#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tarn::access {

struct Caller {
  std::string name;  // a credential's, "oidc:" and a token's, or that of whoever is at the terminal
  std::vector<std::string> roles;
  std::string via;  // as ops.audit has it

  bool operator==(const Caller&) const = default;
};

}  // namespace tarn::access

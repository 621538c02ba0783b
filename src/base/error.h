#pragma once

#include <exception>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

namespace tarn {

enum class ErrorKind {
  kUsage,            // wrong arguments
  kProject,          // wrong project files
  kNotFound,         // a table, snapshot or file that does not exist
  kConflict,         // another writer got there first; planning again may succeed
  kInvalidData,      // a corrupt or malformed file
  kUnsupported,      // a valid feature that tarn lacks
  kIo,               // storage or the catalog failed
  kSql,              // a query failed
  kCancelled,        // a query was stopped, by its caller or at its time limit
  kUnauthenticated,  // a caller has no valid credential
  kDenied,           // the policy does not allow it
  kBusy,             // a limit on rate or concurrency is reached; it may pass later
  kInternal,         // a bug in tarn
};

/// The one error type. The message says what and where; the hint says what to do next.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message, std::string hint = {})
      : kind_(kind), message_(std::move(message)), hint_(std::move(hint)) {}

  ErrorKind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// Puts a place, such as a file or a table, in front of the message.
  void add_context(std::string_view place);

 private:
  ErrorKind kind_;
  std::string message_;
  std::string hint_;
};

/// Calls `body`, and names `place` in any Error that it throws.
template <typename Body>
decltype(auto) with_context(std::string_view place, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (Error& error) {
    error.add_context(place);
    throw;
  }
}

/// The exception being handled, as an Error. Call it inside a catch block.
Error current_error();

[[noreturn]] void broken_invariant(std::string_view claim, std::source_location at = std::source_location::current());

/// Checks one of our own invariants, in every build. Others' input is rejected with a fitting Error instead.
inline void ensure(bool holds, std::string_view claim, std::source_location at = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken_invariant(claim, at);
  }
}

}  // namespace tarn

#pragma once

#include <string>
#include <string_view>

namespace marvio {

// `word` as a POSIX shell must be given it to take it for one word, unchanged.
std::string ShellQuote(std::string_view word);

}  // namespace marvio

// ICU's tables are 30 MB, and a recipe's encoding is UTF-8, 16 or 32, for which ICU needs none. ICU passes over data
// that has no valid header, so this stands in for them.
#include <unicode/utypes.h>

// NOLINTNEXTLINE(readability-identifier-naming): the name is ICU's.
extern "C" alignas(16) const char U_ICUDATA_ENTRY_POINT[64] = {};

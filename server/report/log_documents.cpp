#include "server/report/log_documents.h"

#include "server/report/document_codec.h"

namespace meshci::report {

void fields(const LogCount& it, auto&& field) { MESHCI_FIELDS(it, matches, last_match, next_line, has_more); }

MESHCI_API_DOCUMENT(LogCount);

}  // namespace meshci::report

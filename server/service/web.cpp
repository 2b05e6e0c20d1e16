#include "server/service/web.h"

#include <curl/curl.h>

#include <re2/re2.h>

#include "common/platform/process.h"
#include "server/operations/remote.h"

namespace meshci::service {
namespace {

constexpr std::size_t kMostBytes = 256 << 20;
constexpr int kMostRedirects = 5;

// libcurl reads the address, so that 127.1 counts as it will when it connects.
bool is_on_loopback(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  char* part = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &part, 0) != CURLUE_OK)
    return false;
  const std::unique_ptr<char, decltype(&curl_free)> host(part, curl_free);
  return RE2::FullMatch(host.get(), R"((?i)(.+\.)?localhost\.?|(127(\.\d+){3}|0\.0\.0\.0)|\[::(1|ffff:127[.\d]+)?\])");
}

class Transfer {
 public:
  explicit Transfer(const WebRequest& request) : request_(request) {
    [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
    handle_.reset(curl_easy_init());
    if (!handle_) throw EnvironmentError("libcurl could not start");
    set(CURLOPT_URL, request.url.c_str());
    if (is_on_loopback(request.url)) set(CURLOPT_PROXY, "");
    if (const std::string file = request.ca_file.empty() ? system_ca_file() : request.ca_file; !file.empty()) {
      set(CURLOPT_CAINFO, file.c_str());
      set(CURLOPT_PROXY_CAINFO, file.c_str());
    }
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(request.sink ? CURLOPT_LOW_SPEED_TIME : CURLOPT_TIMEOUT, request.patience.count());
    set(CURLOPT_LOW_SPEED_LIMIT, request.sink ? 1L : 0L);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, on_progress);
    set(CURLOPT_HEADERFUNCTION, on_header);
    set(CURLOPT_WRITEFUNCTION, on_body);
    for (const CURLoption option : {CURLOPT_XFERINFODATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA}) set(option, this);
  }

  void set(CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); }

  void set_list(CURLoption option, const std::vector<std::string>& items) {
    for (const std::string& item : items) list_.reset(curl_slist_append(list_.release(), item.c_str()));
    set(option, list_.get());
  }

  // A mail server's refusal is an error to libcurl, and an answer to us.
  WebReply perform(bool keeps_status) {
    const CURLcode code = curl_easy_perform(handle_.get());
    if (failure_) std::rethrow_exception(failure_);
    reply_.status = code == CURLE_OK || (keeps_status && status() >= 400) ? status() : 0;
    if (code != CURLE_OK) reply_.body = curl_easy_strerror(code);
    return std::exchange(reply_, {});
  }

  std::string redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(handle_.get(), CURLINFO_REDIRECT_URL, &url);
    return url == nullptr ? "" : url;
  }

 private:
  int status() const {
    long status = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  static int on_progress(Transfer* self, curl_off_t /*a*/, curl_off_t /*b*/, curl_off_t /*c*/, curl_off_t /*d*/) {
    return self->request_.gives_up != nullptr && *self->request_.gives_up ? 1 : 0;
  }

  static std::size_t on_header(char* bytes, std::size_t /*one*/, std::size_t size, Transfer* self) {
    static const RE2 pattern(R"(([\w-]+):[ \t]*(.*?)\s*)", RE2::Latin1);
    if (std::string name, value; RE2::FullMatch({bytes, size}, pattern, &name, &value)) {
      self->reply_.header.set(name, value);
    }
    return size;
  }

  static std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t size, Transfer* self) try {
    if (self->request_.sink && self->status() == 200) {
      self->request_.sink({bytes, size});
      return size;
    }
    return self->reply_.body.append(bytes, size).size() > kMostBytes ? 0 : size;
  } catch (...) {  // An exception must not pass through libcurl's C code.
    self->failure_ = std::current_exception();
    return 0;
  }

  const WebRequest& request_;
  WebReply reply_;
  std::exception_ptr failure_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{nullptr, curl_easy_cleanup};
};

std::size_t take_bytes(char* into, std::size_t /*one*/, std::size_t room, std::string_view* rest) {
  const std::size_t size = rest->copy(into, room);
  rest->remove_prefix(size);
  return size;
}

void set_mail_server(Transfer& transfer, const Smtp& smtp) {
  transfer.set(CURLOPT_PROTOCOLS_STR, "smtp,smtps");
  transfer.set(CURLOPT_USE_SSL, static_cast<long>(smtp.needs_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
  if (smtp.user.empty()) return;
  transfer.set(CURLOPT_USERNAME, smtp.user.c_str());
  transfer.set(CURLOPT_PASSWORD, smtp.password.c_str());
}

}  // namespace

std::string WebReply::next_page() const {
  std::string url;
  RE2::PartialMatch(header("link"), R"(<([^>]*)>; *rel="next")", &url);
  return url;
}

WebReply call(const WebRequest& request) {
  Transfer transfer(request);
  transfer.set(CURLOPT_PROTOCOLS_STR, "http,https");
  transfer.set(CURLOPT_USERAGENT, "meshci");
  transfer.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  std::vector<std::string> headers = request.headers;
  if (request.method != "GET") {
    headers.insert(headers.end(), {"Content-Type: application/json", "Expect:"});
    transfer.set(CURLOPT_POSTFIELDS, request.body.c_str());
  }
  transfer.set_list(CURLOPT_HTTPHEADER, headers);
  // libcurl's own following would go to any server, and would drop a body. GitHub asks for the same request again.
  std::string url;
  for (int redirects = 0;; ++redirects) {
    WebReply reply = transfer.perform(false);
    reply.moved_to = std::exchange(url, transfer.redirect());
    if (!request.follows_redirects || url.empty()) return reply;
    if (redirects == kMostRedirects || operations::origin_of_url(url) != operations::origin_of_url(request.url)) {
      reply.body = "a redirect to " + operations::origin_of_url(url) + " leads to another server, or has no end";
      return reply;
    }
    transfer.set(CURLOPT_URL, url.c_str());
  }
}

WebReply send_mail(const Smtp& smtp, const std::string& to, const std::string& message,
                   const std::atomic<bool>& gives_up) {
  const WebRequest request{
      .url = smtp.url, .patience = std::chrono::seconds(60), .gives_up = &gives_up, .ca_file = smtp.ca_file};
  Transfer transfer(request);
  set_mail_server(transfer, smtp);
  transfer.set(CURLOPT_MAIL_FROM, smtp.from.c_str());
  transfer.set_list(CURLOPT_MAIL_RCPT, {to});
  std::string_view rest = message;
  transfer.set(CURLOPT_UPLOAD, 1L);
  transfer.set(CURLOPT_READFUNCTION, take_bytes);
  transfer.set(CURLOPT_READDATA, &rest);
  return transfer.perform(true);
}

WebReply try_mail_server(const Smtp& smtp) {
  const WebRequest request{.url = smtp.url, .ca_file = smtp.ca_file};
  Transfer transfer(request);
  set_mail_server(transfer, smtp);
  transfer.set(CURLOPT_CUSTOMREQUEST, "NOOP");
  return transfer.perform(true);
}

// libcurl leaves this variable to the program that calls it.
std::string system_ca_file() {
  const std::string named = platform::own_variables()["SSL_CERT_FILE"];
  const char* built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
  return named.empty() && built_in != nullptr ? built_in : named;
}

std::string url_encoded(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())), curl_free);
  if (!encoded) throw EnvironmentError("libcurl could not encode a part of a URL");
  return encoded.get();
}

}  // namespace meshci::service

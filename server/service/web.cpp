#include "server/service/web.h"

#include <curl/curl.h>

#include <re2/re2.h>

namespace meshci::service {
namespace {

constexpr std::size_t kMostBytes = 256 << 20;

class Transfer {
 public:
  explicit Transfer(const WebRequest& request) : request_(request) {
    [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
    handle_.reset(curl_easy_init());
    if (!handle_) throw EnvironmentError("libcurl could not start");
    set(CURLOPT_URL, request.url.c_str());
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
    return std::move(reply_);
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
  return transfer.perform(false);
}

WebReply send_mail(const Smtp& smtp, const std::string& to, const std::string& message,
                   const std::atomic<bool>& gives_up) {
  const WebRequest request{.url = smtp.url, .patience = std::chrono::seconds(60), .gives_up = &gives_up};
  Transfer transfer(request);
  transfer.set(CURLOPT_PROTOCOLS_STR, "smtp,smtps");
  transfer.set(CURLOPT_USE_SSL, static_cast<long>(smtp.needs_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
  if (!smtp.user.empty()) {
    transfer.set(CURLOPT_USERNAME, smtp.user.c_str());
    transfer.set(CURLOPT_PASSWORD, smtp.password.c_str());
  }
  transfer.set(CURLOPT_MAIL_FROM, smtp.from.c_str());
  transfer.set_list(CURLOPT_MAIL_RCPT, {to});
  std::string_view rest = message;
  transfer.set(CURLOPT_UPLOAD, 1L);
  transfer.set(CURLOPT_READFUNCTION, take_bytes);
  transfer.set(CURLOPT_READDATA, &rest);
  return transfer.perform(true);
}

std::string url_encoded(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())), curl_free);
  if (!encoded) throw EnvironmentError("libcurl could not encode a part of a URL");
  return encoded.get();
}

}  // namespace meshci::service

// The only file with Asio and Beast in it, which is slow to compile. It uses callbacks: GCC 12 miscompiles Asio's
// coroutines.

#include "server/api/http.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "server/service/log.h"

namespace meshci::api {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Error = boost::system::error_code;
using Tcp = asio::ip::tcp;
using Clock = std::chrono::steady_clock;

constexpr int kReaders = 4;
constexpr int kSlowWorkers = 4;
constexpr std::uint32_t kHeaderBytes = 16 << 10;
constexpr std::size_t kAllBodiesBytes = 48 << 20;  // Of all connections together.
constexpr std::size_t kSlowestBytesASecond = 32 << 10;
constexpr int kRefusalsInFlight = 256;  // Connections beyond the limit that are still told why.
constexpr auto kLinger = 2s;
constexpr auto kStreamPace = 200ms;
constexpr auto kHeartbeat = 10s;

class Connection;

// All but `open` and `has_news` belong to the waiting thread.
struct Shared {
  explicit Shared(Handler& to_call) : handler(to_call) {}

  Handler& handler;
  std::atomic<int> open = 0;
  std::atomic<bool> has_news = false;
  std::size_t body_bytes = 0;
  std::set<Connection*> streams;
  asio::io_context context{1};  // Declared after the members that its connections' destructors use.
  asio::thread_pool readers{kReaders};
  asio::thread_pool slow_workers{kSlowWorkers};
  asio::thread_pool documents{1};
};

std::optional<Request> request_in(http::request<http::string_body> message) {
  const auto url = boost::urls::parse_origin_form(message.target());
  if (!url) return std::nullopt;
  Request request{message.method_string(), message.target()};
  for (const std::string& segment : url->segments()) request.segments.push_back(segment);
  for (const auto& parameter : url->params()) {
    if (!parameter.key.empty()) request.query.emplace_back(parameter.key, parameter.value);
  }
  for (const auto& field : message) request.header.set(field.name_string(), field.value());
  request.body = std::move(message.body());
  return request;
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Shared& shared, Tcp::socket socket) : shared_(shared), socket_(std::move(socket)), timer_(shared.context) {
    ++shared_.open;
    Error ignored;
    address_ = socket_.remote_endpoint(ignored).address().to_string();
    socket_.set_option(Tcp::no_delay(true), ignored);  // NOLINT(bugprone-unused-return-value)
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    --shared_.open;
    shared_.body_bytes -= reserved_;
    shared_.streams.erase(this);
  }

  void begin() {
    limits_ = shared_.handler.limits();
    if (shared_.open > limits_.connections + kRefusalsInFlight) return;
    if (shared_.open > limits_.connections)
      return refuse(
          problem(503, fmt::format("there are over {} connections", limits_.connections), "try again shortly"));
    read_header();
  }

  void look_for_news(bool has_news) {
    is_stale_ = is_stale_ || has_news;
    if (!is_pulling_ && (is_stale_ || Clock::now() > sent_at_ + kHeartbeat)) pull();
  }

 private:
  auto then(void (Connection::*next)(Error)) {
    return std::function<void(Error, std::size_t)>(
        [self = shared_from_this(), next](Error error, std::size_t /*size*/) { ((*self).*next)(error); });
  }

  // A deadline is for a whole request or answer, so a byte now and then does not keep a connection.
  void allow(Clock::duration time) {
    deadline_ = Clock::now() + time;
    watch(deadline_);
  }

  void allow_any_time() {
    deadline_ = Clock::time_point::max();
    timer_.cancel();
  }

  // A cancel that falls between two reads stops neither, so it is repeated.
  void watch(Clock::time_point time) {
    timer_.expires_at(time);
    timer_.async_wait([weak = weak_from_this()](Error error) {
      const auto self = weak.lock();
      if (error || !self || Clock::now() < self->deadline_) return;
      self->socket_.cancel(error);  // NOLINT(bugprone-unused-return-value)
      self->watch(Clock::now() + 20ms);
    });
  }

  void read_header() {
    limits_ = shared_.handler.limits();
    parser_.emplace();
    parser_->header_limit(kHeaderBytes);
    parser_->body_limit(limits_.body_bytes);
    allow(limits_.idle);
    http::async_read_header(socket_, buffer_, *parser_, then(&Connection::on_header));
  }

  void on_header(Error error) {
    if (error) return on_read_error(error);
    if (parser_->is_done()) return on_body({});
    const std::size_t size = parser_->content_length().value_or(limits_.body_bytes);
    if (size > kHeaderBytes && shared_.body_bytes + size > kAllBodiesBytes)
      return refuse(problem(503, "too many large requests are being sent", "try again shortly"));
    shared_.body_bytes += reserved_ = size;
    if (!boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) return read_body({});
    text_ = "HTTP/1.1 100 Continue\r\n\r\n";
    asio::async_write(socket_, asio::buffer(text_), then(&Connection::read_body));
  }

  void read_body(Error error) {
    if (!error) http::async_read(socket_, buffer_, *parser_, then(&Connection::on_body));
  }

  void on_read_error(Error error) {
    if (error == http::error::header_limit || error == http::error::buffer_overflow)
      return refuse(problem(431, fmt::format("the headers are over {} bytes", kHeaderBytes)));
    if (error == http::error::body_limit)
      return refuse(problem(413, fmt::format("the body is over {} bytes", limits_.body_bytes)));
    if (!parser_->got_some()) return;
    if (error == asio::error::operation_aborted)
      return refuse(problem(408, fmt::format("the request took over {} s to arrive", limits_.idle.count())));
    refuse(problem(400, "this is not a whole HTTP request: " + error.message(),
                   "the service speaks plain HTTP/1.1, without TLS"));
  }

  void on_body(Error error) {
    if (error) return on_read_error(error);
    allow_any_time();
    keeps_alive_ = parser_->keep_alive() && parser_->get().version() >= 11;
    auto request = request_in(parser_->release());
    if (!request) return refuse(problem(400, "the request's target is not a path", "percent-encode what is in it"));
    request->address = address_;
    const bool is_head = request->method == "HEAD";
    if (is_head) request->method = "GET";
    handle(std::move(*request), is_head);
  }

  void handle(Request request, bool is_head) {
    asio::thread_pool& pool = request.is_deferred                ? shared_.documents
                              : shared_.handler.is_slow(request) ? shared_.slow_workers
                                                                 : shared_.readers;
    // The connection is handed on, so that it never ends on a worker's thread.
    asio::post(pool, [self = shared_from_this(), asked = std::move(request), is_head]() mutable {
      Shared& shared = self->shared_;
      Response response = shared.handler.handle(asked);
      asio::post(shared.context, [back = std::move(self), again = std::move(asked), given = std::move(response),
                                  is_head]() mutable {
        again.is_deferred = true;
        given.status == 0 ? back->handle(std::move(again), is_head) : back->respond(std::move(given), is_head);
      });
    });
  }

  void refuse(Response response) {
    keeps_alive_ = false;
    respond(std::move(response), false);
  }

  void respond(Response response, bool is_head) {
    shared_.body_bytes -= std::exchange(reserved_, 0);
    body_ = std::move(response.body);
    if (response.stream) keeps_alive_ = false;
    if (!is_head) stream_ = std::move(response.stream);
    message_ = {static_cast<http::status>(response.status), 11};
    message_.set(http::field::content_type, response.type);
    message_.set(http::field::cache_control, "no-store");
    message_.set("X-Content-Type-Options", "nosniff");
    message_.set("Content-Security-Policy", "default-src 'none'");
    for (const auto& [name, value] : response.headers) message_.set(name, value);
    message_.keep_alive(keeps_alive_);
    if (body_) message_.content_length(body_->size());
    if (body_ && !is_head) message_.body() = {body_->data(), body_->size()};
    allow(limits_.idle + std::chrono::seconds(message_.body().size() / kSlowestBytesASecond));
    http::async_write(socket_, message_, then(&Connection::on_written));
  }

  void on_written(Error error) {
    body_.reset();
    if (error) return;
    if (keeps_alive_) return read_header();
    if (!stream_) return finish();
    shared_.streams.insert(this);
    drain({});
    pull();
  }

  // Closing on bytes that are unread would reset the connection, and the client might never see its answer.
  void finish() {
    Error ignored;
    socket_.shutdown(Tcp::socket::shutdown_send, ignored);  // NOLINT(bugprone-unused-return-value)
    allow(kLinger);
    if (shared_.streams.erase(this) == 0) drain({});
  }

  // For a stream, this is also how the client is seen to leave.
  void drain(Error error) {
    if (!error) {
      buffer_.clear();  // The request that was refused may have filled it.
      return socket_.async_read_some(buffer_.prepare(512), then(&Connection::drain));
    }
    shared_.streams.erase(this);
    socket_.close(error);  // NOLINT(bugprone-unused-return-value)
  }

  void pull() {
    is_pulling_ = true;
    is_stale_ = false;
    allow_any_time();
    asio::post(shared_.readers, [self = shared_from_this()]() mutable {
      Shared& shared = self->shared_;
      Piece piece = self->stream_();
      asio::post(shared.context,
                 [back = std::move(self), given = std::move(piece)]() mutable { back->push(std::move(given)); });
    });
  }

  void push(Piece piece) {
    piece_ = std::move(piece);
    // Sends a comment line, so that proxies keep the connection open.
    if (piece_.text.empty() && Clock::now() > sent_at_ + kHeartbeat) piece_.text = ":\n\n";
    if (piece_.text.empty()) return on_pushed({});
    sent_at_ = Clock::now();
    allow(limits_.idle);
    asio::async_write(socket_, asio::buffer(piece_.text), then(&Connection::on_pushed));
  }

  void on_pushed(Error error) {
    const Piece sent = std::exchange(piece_, {});
    if (error || !socket_.is_open()) return drain(asio::error::broken_pipe);
    if (sent.is_last) return finish();
    if (sent.has_more) return pull();
    allow_any_time();
    is_pulling_ = false;
  }

  Shared& shared_;
  Tcp::socket socket_;
  asio::steady_timer timer_;
  Clock::time_point deadline_;
  std::string address_;
  service::Limits limits_;
  boost::beast::flat_buffer buffer_{std::size_t{4} * kHeaderBytes};
  std::optional<http::request_parser<http::string_body>> parser_;
  std::size_t reserved_ = 0;
  bool keeps_alive_ = false;
  std::string text_;
  std::shared_ptr<const std::string> body_;
  http::response<http::span_body<const char>> message_;

  Stream stream_;
  Piece piece_;
  Clock::time_point sent_at_ = Clock::now();
  bool is_pulling_ = false;
  bool is_stale_ = false;
};

Tcp::acceptor acceptor_on(const std::string& address, asio::io_context& context) try {
  const std::size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  return {context, *Tcp::resolver(context).resolve(host, address.substr(colon + 1)).begin()};
} catch (const boost::system::system_error& error) {
  throw EnvironmentError(
      fmt::format("cannot listen on {}: {}; name another address with --listen", address, error.code().message()));
}

class Server final : public HttpServer {
 public:
  Server(Handler& handler, const std::string& address) : shared_(handler) {
    acceptor_ = acceptor_on(address, shared_.context);
    endpoint_ = acceptor_.local_endpoint();
    accept();
    pace();
    waiter_ = std::thread([this] { run(); });
  }

  ~Server() override {
    shared_.context.stop();
    waiter_.join();
    for (asio::thread_pool* pool : {&shared_.readers, &shared_.slow_workers, &shared_.documents}) {
      pool->stop();
      pool->join();
    }
  }

  std::string address() const override {
    const std::string host = endpoint_.address().to_string();
    return fmt::format("{}:{}", endpoint_.address().is_v6() ? "[" + host + "]" : host, endpoint_.port());
  }
  bool is_loopback() const override { return endpoint_.address().is_loopback(); }
  int connections() const override { return shared_.open; }
  void nudge() override { shared_.has_news = true; }

 private:
  // What one connection throws ends that connection, and not the service.
  void run() {
    while (!shared_.context.stopped()) {
      try {
        shared_.context.run();
      } catch (const std::exception& error) {
        service::log(service::Level::error, "connection_failed", {{"error", error.what()}});
      }
    }
  }

  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept([this](Error error, Tcp::socket socket) {
      is_accepting_ = false;
      if (error) return;  // Such as a lack of descriptors. `pace` tries again.
      std::make_shared<Connection>(shared_, std::move(socket))->begin();
      accept();
    });
  }

  void pace() {
    timer_.expires_after(kStreamPace);
    timer_.async_wait([this](Error /*error*/) { pace(); });
    if (!is_accepting_) accept();
    const bool has_news = shared_.has_news.exchange(false);
    for (Connection* stream : shared_.streams) stream->look_for_news(has_news);
  }

  Shared shared_;
  Tcp::acceptor acceptor_{shared_.context};
  Tcp::endpoint endpoint_;
  asio::steady_timer timer_{shared_.context};
  bool is_accepting_ = false;
  std::thread waiter_;
};

}  // namespace

std::unique_ptr<HttpServer> HttpServer::listen(const std::string& address, Handler& handler) {
  return std::make_unique<Server>(handler, address);
}

void HttpServer::check_free(const std::string& address) {
  asio::io_context context;
  acceptor_on(address, context);
}

}  // namespace meshci::api

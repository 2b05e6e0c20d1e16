#include "server/service/config.h"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/yaml/yaml.h"
#include "server/service/config_values.h"
#include "server/service/digest.h"

namespace meshci::service {
namespace {

using recipes::Cron;
using recipes::Fields;

constexpr int kMostDays = 36'500;

// Reads the project's own file, with the schedules of its scopes.
Result<void> settle(ServedProject& project, Config& config) {
  auto loaded = operations::load_project({.tree = project.tree, .project_file = project.project_file});
  if (!loaded) return fail(loaded.error());
  if (project.name.empty()) project.name = loaded->name;
  loaded->name = project.name;
  project.tree = loaded->tree;
  std::ranges::copy(loaded->warnings, std::back_inserter(config.warnings));
  for (const auto& [name, scope] : loaded->scopes) {
    if (scope.schedule.empty()) continue;
    const auto cron = Cron::parse(scope.schedule, scope.timezone);
    if (!cron) return fail({loaded->file, scope.schedule_line, cron.error().message, cron.error().fix});
    project.schedules.push_back({name, project.branch, scope.schedule, scope.timezone, false, *cron});
  }
  project.settled = std::make_shared<const recipes::Project>(std::move(*loaded));
  return {};
}

class Reader {
 public:
  Reader(const std::string& file, const store::StateDir& state, Config& config)
      : files_(file), state_(state), config_(config) {}

  // A fault in a project's own file is returned, and one in this file is among the fields' problems.
  Result<void> read(Fields fields) {
    config_.listen = fields.text("listen").value_or(config_.listen);
    config_.url = matching(fields, "url", kWebUrl, "a URL");
    config_.is_public = fields.flag("public").value_or(false);
    config_.has_public_badges = fields.flag("public_badges").value_or(false);
    config_.min_free_gib = fields.positive_number("min_free_gib").value_or(config_.min_free_gib);
    Fields retention = fields.section("retention");
    config_.files_days = retention.count("files_days", kMostDays).value_or(config_.files_days);
    config_.logs_days = retention.count("logs_days", kMostDays);
    retention.warn_of_unread_keys();
    read_limits(fields.section("limits"));
    config_.ca_file = read_ca_file(fields, files_, state_);
    if (fields.value("smtp") != nullptr) config_.smtp = read_smtp(fields.section("smtp"));
    Fields projects = fields.section("projects");
    for (const yaml::Value& entry : projects.entries()) {
      if (!RE2::FullMatch(entry.key, R"(\w[\w.-]{0,99})")) {
        projects.error(entry.key, "cannot be a project's name", "use letters, digits, and . - _");
      } else if (const auto done = read_project(entry.key, projects.section(entry.key)); !done) {
        return done;
      }
    }
    fields.warn_of_unread_keys();
    return {};
  }

  // This waits until every project is known, since each one's work_dir is hidden from the pull requests of all.
  void settle_pull_rules() {
    for (auto& [name, rules] : pull_rules_) {
      ServedProject& project = config_.projects.at(name);
      hide_the_service(config_, state_, files_.paths(), rules.reach);
      if (project.forge) {
        std::ranges::copy(operations::mounts_left_out(rules, *project.settled), std::back_inserter(config_.warnings));
        const std::vector<InputError> obstacles = operations::obstacles_to_pulls(rules, *project.settled);
        std::ranges::copy(obstacles, std::back_inserter(config_.warnings));
        rules.is_set_up = obstacles.empty();
        if (!rules.is_set_up) config_.without_pull_requests.push_back(name);
      }
      project.pull_rules = std::make_shared<const operations::PullRules>(rules);
    }
  }

 private:
  static constexpr const char* kEmail = R"([\w.+=%'-]+@[\w.-]+)";

  void read_limits(Fields fields) {
    Limits& limits = config_.limits;
    limits.connections = fields.count("connections", 1'000'000).value_or(limits.connections);
    if (const auto kib = fields.count("body_kib", 32 << 10)) limits.body_bytes = std::size_t{1024} * *kib;
    limits.idle = fields.duration("idle").value_or(limits.idle);
    limits.failed_logins = fields.count("failed_logins", 1'000'000).value_or(limits.failed_logins);
    fields.warn_of_unread_keys();
  }

  Smtp read_smtp(Fields fields) {
    Smtp smtp{matching(fields, "url", R"(smtps?://[^\s]+)", "an smtp:// or smtps:// URL", true),
              matching(fields, "from", kEmail, "a bare address", true), fields.text("user").value_or("")};
    if (!smtp.user.empty()) smtp.password = files_.secret_in(fields, "password_file");
    smtp.ca_file = config_.ca_file;
    smtp.needs_tls = fields.flag("tls").value_or(true);
    fields.warn_of_unread_keys();
    return smtp;
  }

  std::vector<Receiver> read_receivers(Fields& parent, const std::string& key) const {
    std::vector<Receiver> receivers;
    for (Fields& fields : parent.sections(key)) {
      const std::size_t before = receivers.size();
      for (const Channel channel : {Channel::slack, Channel::webhook, Channel::email}) {
        const bool is_email = channel == Channel::email;
        const std::string name(name_of(channel));
        const std::string address =
            matching(fields, name, is_email ? kEmail : kWebUrl, is_email ? "a bare address" : "a URL");
        if (address.empty()) continue;
        if (is_email && !config_.smtp) fields.error(name, "needs a mail server", "add `smtp: {url, from}` at the top");
        receivers.push_back({channel, address});
      }
      fields.warn_of_unread_keys();
      if (receivers.size() == before)
        parent.error(key, "has a receiver with no address", "give `slack`, `webhook` or `email`");
    }
    return receivers;
  }

  // Built-in scopes, such as Automodel's, need no entry.
  static void check_scope(Fields& fields, const std::string& key, const std::string& scope,
                          const ServedProject& project) {
    if (!project.settled->format->built_in_scopes && !project.settled->scopes.contains(scope))
      fields.error(key, fmt::format("names the scope '{}', which {} lacks", scope, project.settled->file),
                   "name one of its scopes");
  }

  static void read_schedule(Fields& fields, ServedProject& project) {
    Schedule schedule{fields.text("scope").value_or("nightly"), fields.text("branch").value_or(project.branch),
                      fields.required_text("cron"), fields.text("timezone").value_or("UTC"),
                      fields.flag("skip_unchanged").value_or(false)};
    check_scope(fields, "scope", schedule.scope, project);
    if (const auto cron = Cron::parse(schedule.expression, schedule.zone)) {
      schedule.cron = *cron;
      project.schedules.push_back(std::move(schedule));
    } else {
      fields.error("cron", "is wrong: " + cron.error().message, cron.error().fix);
    }
    fields.warn_of_unread_keys();
  }

  void read_secrets(Fields all, ServedProject& project) {
    for (const yaml::Value& entry : all.entries()) {
      if (!RE2::FullMatch(entry.key, R"([A-Za-z_]\w*)"))
        all.error(entry.key, "cannot be a variable's name", "use letters, digits and _");
      Fields fields = all.section(entry.key);
      project.secrets.push_back({entry.key, files_.secret_in(fields, "file"), fields.texts("scopes"),
                                 fields.flag("pull_requests").value_or(false)});
      for (const std::string& scope : project.secrets.back().scopes) check_scope(fields, "scopes", scope, project);
      // An empty list must not mean every scope.
      if (fields.value("scopes") != nullptr && project.secrets.back().scopes.empty()) project.secrets.pop_back();
      fields.warn_of_unread_keys();
    }
  }

  Result<void> read_project(const std::string& name, Fields fields) {
    ServedProject project{.name = name, .git = matching(fields, "git", R"([^-\s][^\n]*)", "a git URL")};
    const auto tree = fields.text("tree");
    const auto file = fields.text("config");
    if (tree.has_value() == !project.git.empty()) {
      fields.error("git", "or `tree` is needed, and not both", "give a repository's URL, or a folder of this machine");
      return {};
    }
    if (!tree && !file) {
      fields.error("config", "is missing", "name your own project file: clusters are never taken from a commit");
      return {};
    }
    project.tree = tree ? files_.folder() / *tree : state_.mirror(name);
    if (!tree) operations::make_bare_repository(project.tree);
    project.project_file = file ? (files_.folder() / *file).lexically_normal().string() : "";
    project.branch = fields.text("branch").value_or(tree ? "" : "main");
    if (const auto settled = settle(project, config_); !settled) return settled;

    for (Fields& schedule : fields.sections("schedules")) read_schedule(schedule, project);
    for (const Provider provider : {Provider::github, Provider::gitlab}) {
      const std::string key(name_of(provider));
      if (fields.value(key) == nullptr) continue;
      if (tree || project.forge)
        fields.error(key, "needs `git`, and no other provider", "pull requests are fetched into a mirror");
      project.forge = read_forge(provider, fields.section(key), files_);
      project.forge->ca_file = config_.ca_file;
      check_scope(fields, key, project.forge->gate.scope, project);
    }
    project.issues = read_issue_settings(fields, project.forge);
    Fields notify = fields.section("notify");
    project.team = read_receivers(notify, "team");
    Fields owners = notify.section("owners");
    for (const yaml::Value& entry : owners.entries()) project.owners[entry.key] = read_receivers(owners, entry.key);
    notify.warn_of_unread_keys();
    read_secrets(fields.section("secrets"), project);
    if (!tree) project.mirror = read_mirror(fields, project, config_);
    // The rules hold even with no provider, since the mirror may have pull requests' commits from when it had one.
    if (!tree) pull_rules_[name] = read_pull_block(fields.section("pull_requests"), project);
    fields.warn_of_unread_keys();
    config_.projects[name] = std::move(project);
    return {};
  }

  OwnFiles files_;
  const store::StateDir& state_;
  Config& config_;
  std::map<std::string, operations::PullRules> pull_rules_;
};

Result<void> read_file(const std::string& file, Reader& reader) {
  const auto root = yaml::read_file(file, file);
  if (!root) return fail(root.error());
  if (root->find("projects") == nullptr && (root->find("scopes") != nullptr || root->find("clusters") != nullptr))
    return fail({file, 0, "this is a project's file, and not a service's", "name its folder: `meshci serve TREE`"});
  std::vector<Problem> problems;
  auto done = reader.read(Fields(&*root, "", problems));
  // A misspelt `scopes` would hand a secret to every scope.
  for (Problem& problem : problems) problem.severity = Severity::error;
  return recipes::first_error(problems, file).and_then([&] { return done; });
}

}  // namespace

std::string Receiver::id() const { return fmt::format("{}:{}", name_of(channel), sha256(address).substr(0, 16)); }

std::string ServedProject::key_of(const Schedule& schedule) const {
  return fmt::format("{}/{}/{} {} {}", name, schedule.scope, schedule.branch, schedule.expression, schedule.zone);
}

operations::Request ServedProject::request_for(const std::string& scope, Purpose purpose) const {
  operations::Request request{.tree = tree,
                              .project_file = project_file,
                              .scope = scope,
                              .purpose = purpose,
                              .served_project = settled,
                              .pull_rules = pull_rules,
                              .mirror = mirror};
  for (const Secret& secret : secrets) {
    if (secret.scopes.empty() || std::ranges::count(secret.scopes, scope) > 0)
      request.secrets[secret.name] = secret.value;
  }
  if (purpose == Purpose::pull_request && pull_rules) request.gpu_hours = pull_rules->budget_in(*settled, scope);
  return request;
}

const ServedProject* Config::project(const std::string& name) const {
  const auto found = projects.find(name);
  return found == projects.end() ? nullptr : &found->second;
}

Result<Config> load_config(const ConfigSource& source, const store::StateDir& state) {
  Config config;
  std::optional<Reader> reader;
  if (!source.file.empty()) {
    if (const auto read = read_file(source.file, reader.emplace(source.file, state, config)); !read)
      return fail(read.error());
  }
  for (const std::string& tree : source.trees) {
    ServedProject project{.tree = tree};
    if (const auto settled = settle(project, config); !settled) return fail(settled.error());
    if (const std::string name = project.name; !config.projects.emplace(name, std::move(project)).second)
      return fail({tree, 0, fmt::format("another project is named {} too", name), "change `name` in its meshci.yaml"});
  }
  if (!source.listen.empty()) config.listen = source.listen;
  if (int port = 0; !RE2::FullMatch(config.listen, R"(\S+:(\d{1,5}))", &port) || port > 65535)
    return fail({source.listen.empty() ? source.file : "", 0,
                 fmt::format("'{}' is not an address to listen on", config.listen), "write it as 127.0.0.1:8080"});
  if (config.projects.empty())
    return fail({source.file, 0, "there is no project to serve", "add one under `projects`"});
  if (reader) reader->settle_pull_rules();
  config.is_public = config.is_public || source.is_public;
  return config;
}

}  // namespace meshci::service

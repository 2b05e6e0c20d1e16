#include <sys/syscall.h>

#include <filesystem>

#include "agent/observation/examine.h"
#include "agent/system/job_processes.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

Doing by_descriptor(pid_t pid, std::uint64_t descriptor) {
  std::error_code ignored;
  const std::string target = std::filesystem::read_symlink(proc_of(pid) / "fd" / std::to_string(descriptor), ignored);
  if (target.starts_with("socket:")) return Doing::socket;
  return target.starts_with("pipe:") ? Doing::pipe : Doing::unknown;
}

Doing by_call(pid_t pid, std::int64_t call, std::uint64_t first_argument) {
  switch (call) {
#ifdef SYS_pause  // Arm has none of the older calls.
    case SYS_pause:
#endif
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return Doing::sleeping;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:  // With no descriptors, this is how Python slept before 3.11.
      return first_argument == 0 ? Doing::sleeping : Doing::polling;
#ifdef SYS_poll
    case SYS_poll:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_epoll_pwait:
      return Doing::polling;
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendto:
    case SYS_sendmsg:
      return Doing::socket;
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
      return by_descriptor(pid, first_argument);
    case SYS_futex:
    case SYS_flock:
      return Doing::lock;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend:  // dash's `wait` and `timeout` wait for a child this way.
      return Doing::child;
    default:
      return Doing::unknown;
  }
}

}  // namespace

Doing activity_of(pid_t pid) {
  const auto process = read_process(pid);
  if (!process || process->state == 'Z') return Doing::exited;
  if (process->state == 'R') return Doing::running;
  if (process->state == 'D') return Doing::uninterruptible;
  if (process->state == 'T' || process->state == 't') return Doing::suspended;

  // The file holds the call's number and arguments ("202 0x7f10 0x80 ..."), or "running".
  const std::string text = read_proc(pid, "syscall");
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() < 2 || !words[1].starts_with("0x")) {
    return text.starts_with("running") ? Doing::running : Doing::unknown;
  }
  return by_call(pid, parse_number<std::int64_t>(words[0]).value_or(-1),
                 parse_number<std::uint64_t>(words[1].substr(2), 16).value_or(0));
}

}  // namespace meshci::agent

"""Stand-ins for GitHub and GitLab."""

from server.providers.github import GitHub
from server.providers.gitlab import GitLab
from server.providers.provider import SECRET, TOKEN

__all__ = ["SECRET", "TOKEN", "GitHub", "GitLab"]

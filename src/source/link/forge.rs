//! Where a repository can be browsed, from its remote or from the CI system's variables.

use std::path::Path;

const GITHUB: &str = "{repository}/blob/{commit}/{path}#L{start}[-L{end}]";
const GITLAB: &str = "{repository}/-/blob/{commit}/{path}#L{start}[-{end}]";
const GITEA: &str = "{repository}/src/commit/{commit}/{path}#L{start}[-L{end}]";
const BITBUCKET: &str = "{repository}/src/{commit}/{path}#{name}-{start}[:{end}]";

struct CiSystem {
    /// The variable that is set in its jobs.
    flag: &'static str,
    pattern: &'static str,
    /// The variable that names the folder of the checkout.
    checkout: &'static str,
    /// The variables that make up the repository's URL, joined by `/`.
    url: &'static [&'static str],
}

const GITHUB_ACTIONS: CiSystem = CiSystem {
    flag: "GITHUB_ACTIONS",
    pattern: GITHUB,
    checkout: "GITHUB_WORKSPACE",
    url: &["GITHUB_SERVER_URL", "GITHUB_REPOSITORY"],
};

/// Gitea and Forgejo set GitHub's variables too, so they come first.
const CI_SYSTEMS: [CiSystem; 5] = [
    CiSystem {
        flag: "GITEA_ACTIONS",
        pattern: GITEA,
        ..GITHUB_ACTIONS
    },
    CiSystem {
        flag: "FORGEJO_ACTIONS",
        pattern: GITEA,
        ..GITHUB_ACTIONS
    },
    GITHUB_ACTIONS,
    CiSystem {
        flag: "GITLAB_CI",
        pattern: GITLAB,
        checkout: "CI_PROJECT_DIR",
        url: &["CI_PROJECT_URL"],
    },
    CiSystem {
        flag: "BITBUCKET_BUILD_NUMBER",
        pattern: BITBUCKET,
        checkout: "BITBUCKET_CLONE_DIR",
        url: &["BITBUCKET_GIT_HTTP_ORIGIN"],
    },
];

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether this is a job of GitHub, Gitea or Forgejo Actions, GitLab CI or Bitbucket Pipelines.
pub fn in_ci() -> bool {
    ci_system(&variable).is_some()
}

fn ci_system(variables: Variables) -> Option<&'static CiSystem> {
    CI_SYSTEMS
        .iter()
        .find(|system| variables(system.flag).is_some_and(|value| value != "false"))
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Site {
    /// The repository's front page, without credentials.
    pub url: String,
    pub pattern: Option<&'static str>,
    host: String,
}

impl Site {
    /// The site of the repository checked out at `top`.
    pub fn of(top: &Path, remote: Option<&str>, variables: Variables) -> Option<Self> {
        let own = remote.and_then(Self::parse);
        let ci = ci_system(variables).and_then(|system| {
            let parts: Option<Vec<_>> = system.url.iter().map(|name| variables(name)).collect();
            Some((system, Self::parse(&parts?.join("/"))?))
        });
        let Some((system, project)) = ci else {
            return own;
        };
        let checkout =
            variables(system.checkout).and_then(|folder| Path::new(&folder).canonicalize().ok());
        let site = match own {
            // A job can check out another repository than its own, and a runner can clone from a mirror.
            Some(own) if own.pattern.is_some() || own.host == project.host => own,
            _ if checkout.as_deref() == Some(top) => {
                return Some(Self {
                    pattern: Some(system.pattern),
                    ..project
                });
            }
            own => own?,
        };
        let pattern = if site.host == project.host {
            Some(system.pattern)
        } else {
            site.pattern
        };
        Some(Self { pattern, ..site })
    }

    /// Reads `https://token@host/a/b.git`, `ssh://git@host:22/a/b` and `git@host:a/b.git`.
    fn parse(remote: &str) -> Option<Self> {
        let (scheme, rest) = remote
            .trim()
            .split_once("://")
            .unwrap_or(("", remote.trim()));
        let start = rest.find(['/', '?', '#']).unwrap_or(rest.len());
        let address = &rest[rest[..start].rfind('@').map_or(0, |at| at + 1)..];
        // After a further `@`, nothing tells where a secret ends.
        let address = Some(address).filter(|address| !address.contains('@'))?;
        let address = address.split(['?', '#']).next()?;
        let (authority, path) = address.split_once(if scheme.is_empty() { ':' } else { '/' })?;
        let is_web = scheme.starts_with("http");
        let host = authority.split(':').next()?.to_ascii_lowercase();
        let host = if is_web { &host } else { web_host(&host)? }.to_owned();
        // Without a dot, an SSH host is an alias that only this machine knows.
        if host.contains('/') || host.is_empty() || !is_web && !host.contains('.') {
            return None;
        }
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let url = if is_web && host != "bitbucket.org" {
            format!("{scheme}://{authority}/{path}")
        } else {
            format!("https://{host}/{path}")
        };
        Some(Self {
            url,
            pattern: pattern_of(&host),
            host,
        })
    }
}

/// SSH has hosts of its own, and aliases such as `github.com-work` for a second account.
fn web_host(ssh_host: &str) -> Option<&str> {
    for site in ["github.com", "gitlab.com", "bitbucket.org"] {
        if let Some((before, after)) = ssh_host.split_once(site)
            && !after.starts_with(|c: char| c.is_ascii_alphanumeric())
        {
            // `acme-gitlab.com` and `gitlab.com.br` can be aliases, or another's servers.
            let is_site = (before.is_empty() || before.ends_with('.')) && !after.contains('.');
            return is_site.then_some(site);
        }
    }
    Some((ssh_host.trim_start_matches("ssh.")).trim_start_matches("altssh."))
}

fn pattern_of(host: &str) -> Option<&'static str> {
    // Bitbucket's self-hosted edition has other URLs than its cloud.
    if host == "bitbucket.org" {
        return Some(BITBUCKET);
    }
    host.split('.').find_map(|label| match label {
        "github" => Some(GITHUB),
        "gitlab" => Some(GITLAB),
        "gitea" | "forgejo" | "codeberg" => Some(GITEA),
        _ => None,
    })
}

#[cfg(fuzzing)]
pub fn read_any_remote(remote: &str) {
    Site::parse(remote);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remotes_become_pages_without_credentials() {
        for (remote, url) in [
            ("git@github.com:a/b.git", Some("https://github.com/a/b")),
            (
                "ssh://git@ssh.github.com:443/a/b.git",
                Some("https://github.com/a/b"),
            ),
            (
                "https://ada:s3c@ret@gitlab.com/a/b/c.git/",
                Some("https://gitlab.com/a/b/c"),
            ),
            (
                "https://git.example:8443/a/b?token=secret",
                Some("https://git.example:8443/a/b"),
            ),
            (
                "http://bitbucket.org/a/b",
                Some("https://bitbucket.org/a/b"),
            ),
            (
                "git@github.com-work:a/b.git",
                Some("https://github.com/a/b"),
            ),
            ("git@work.github.com:a/b", Some("https://github.com/a/b")),
            ("git@gitlab.com.br:a/b", None),
            ("git@acme-gitlab.com:a/b", None),
            (
                "git@github.company.example:a/b",
                Some("https://github.company.example/a/b"),
            ),
            ("https://git.example:8443/a/b?token=se@cr.et/x", None),
            ("https://ada:s3/cret@gitlab.com/a/b", None),
            ("https://git.example/@team/b", None),
            ("github-work:a/b.git", None),
            ("/home/ada/b.git", None),
            ("file:///home/ada/b.git", None),
            ("../b.git", None),
        ] {
            assert_eq!(
                Site::parse(remote).map(|site| site.url).as_deref(),
                url,
                "{remote}"
            );
        }
    }

    #[test]
    fn ci_variables_describe_the_checkout_and_its_server_only() {
        let job = |name: &str| match name {
            "GITLAB_CI" => Some("true".to_owned()),
            "CI_PROJECT_DIR" => Some("/".to_owned()),
            "CI_PROJECT_URL" => Some("https://code.example/team/app".to_owned()),
            _ => None,
        };
        let site = |top, remote| {
            Site::of(Path::new(top), remote, &job).map(|site| (site.url, site.pattern))
        };
        let page = |url: &str, pattern| Some((url.to_owned(), pattern));
        let app = page("https://code.example/team/app", Some(GITLAB));
        assert_eq!(site("/", None), app);
        assert_eq!(site("/", Some("http://token@mirror/app.git")), app);
        assert_eq!(site("/sub", None), None);
        assert_eq!(
            site("/sub", Some("git@code.example:team/lib")),
            page("https://code.example/team/lib", Some(GITLAB))
        );
        assert_eq!(
            site("/sub", Some("git@github.com:x/lib")),
            page("https://github.com/x/lib", Some(GITHUB))
        );
    }
}

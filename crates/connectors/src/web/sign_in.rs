//! Telling a demand to sign in from a page. No status says it, so this goes by addresses, titles and forms.

use lorebase_common::error::Error;
use url::Url;

use super::outline::Outline;
use crate::credentials::denied;

/// Parts of a path, without their ending and their punctuation.
const SIGN_IN_PARTS: &[&str] = &[
    "login",
    "logon",
    "signin",
    "dologin",
    "wplogin",
    "userlogin",
    "servicelogin",
    "authorize",
    "sso",
    "saml",
    "saml2",
    "openidconnect",
];
const SIGN_OUT_PARTS: &[&str] = &["logout", "logoff", "signout"];
const SIGN_IN_HOSTS: &[&str] = &["login", "signin", "sso", "auth", "accounts", "passport"];
const SIGN_IN_TITLES: &[&str] = &[
    "sign in",
    "sign-in",
    "log in",
    "login",
    "log on",
    "登录",
    "登錄",
    "登入",
    "登陆",
    "身份认证",
];
/// A page with more text has more to say than a form, whatever field its header holds.
const FORM_TEXT_BYTES: usize = 1_500;

/// Whether a redirect from `asked` to `target` is a demand to sign in.
pub fn leads_to_sign_in(asked: &Url, target: &Url) -> bool {
    let first_label = target.domain().and_then(|host| host.split('.').next());
    let is_sign_in_host = target.host() != asked.host()
        && first_label.is_some_and(|label| SIGN_IN_HOSTS.contains(&label));
    // A page about signing in may have moved, too.
    is_sign_in_host || has_part(target, SIGN_IN_PARTS) && !has_part(asked, SIGN_IN_PARTS)
}

/// Following such a link would end the session that the source's headers belong to.
pub fn signs_out(url: &Url) -> bool {
    let is_action =
        |(_, value): (_, std::borrow::Cow<str>)| SIGN_OUT_PARTS.contains(&&*bare(&value));
    has_part(url, SIGN_OUT_PARTS) || url.query_pairs().any(is_action)
}

pub fn is_named_sign_in(url: &Url) -> bool {
    has_part(url, SIGN_IN_PARTS)
}

/// Whether `target` is another page than `asked`, and not just its proper spelling.
pub fn is_elsewhere(asked: &Url, target: &Url) -> bool {
    asked.path().trim_end_matches('/') != target.path().trim_end_matches('/')
}

pub fn is_sign_in_page(outline: &Outline, was_redirected: bool) -> bool {
    let title = outline.title.to_lowercase();
    let has_its_title = SIGN_IN_TITLES.iter().any(|words| title.contains(words));
    let signs = [has_its_title, outline.has_password_field, was_redirected];
    let count = signs.into_iter().filter(|sign| *sign).count();
    count == 3 || count == 2 && outline.text_bytes < FORM_TEXT_BYTES
}

pub fn demanded() -> Error {
    denied("the server sends a sign-in page in its place, and wants headers such as `Cookie`")
}

fn has_part(url: &Url, parts: &[&str]) -> bool {
    url.path().split('/').any(|part| parts.contains(&bare(part).as_str()))
}

fn bare(part: &str) -> String {
    part.split(['.', ';']).next().unwrap_or_default().replace(['-', '_'], "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_is_judged_by_whole_parts_of_its_address() {
        let leads = |from: &str, to: &str| {
            let from = Url::parse("https://wiki.example/").unwrap().join(from).unwrap();
            leads_to_sign_in(&from, &from.join(to).unwrap())
        };
        let demands = "/login.action?os_destination=/a /users/sign_in /cas/login;jsessionid=1 \
            /wp-login.php https://sso.example/start https://id.example/oauth2/authorize?x";
        assert!(demands.split_whitespace().all(|to| leads("/a", to)));
        let moves = "/b /blogin /help/login-problems https://docs.example/a /auth/tokens";
        assert!(!moves.split_whitespace().any(|to| leads("/a", to)));
        assert!(!leads("/help/login", "/manual/login/"));
    }

    #[test]
    fn a_page_needs_more_than_one_sign() {
        let (field, long) = ("<input type=PASSWORD>", "Pumps need oil. ".repeat(200));
        for (page, was_redirected, expected) in [
            (format!("<title>Sign in · Wiki</title>{field}"), false, true),
            (format!("<title>Wiki</title>{field}<script>{long}</script>"), true, true),
            ("<title>统一身份认证</title><div id=app></div>".into(), true, true),
            (format!("<title>登录</title>{field}{long}"), true, true),
            (format!("<title>Pumps</title>{field}{long}"), true, false),
            (format!("<title>Pumps</title>{field}Oil them."), false, false),
            ("<title>How to log in</title>Use your badge.".into(), false, false),
            (format!("<title>How to log in</title>{long}"), true, false),
        ] {
            assert_eq!(is_sign_in_page(&Outline::of(&page), was_redirected), expected, "{page}");
        }
    }
}

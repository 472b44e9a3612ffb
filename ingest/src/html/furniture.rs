//! Takes menus, banners and footers out of a page.
//!
//! It removes what is marked or shaped as such and keeps the rest, since picking out one article
//! would lose most of a manual, a price list or a page of questions.

use std::collections::HashMap;

use dom_query::{Document, NodeId, NodeRef};

use super::walk::is_invisible;

/// A page with fewer bytes of text outside its links may be an index.
const LEAST_OWN_TEXT: usize = 100;
const ROLES: &[&str] =
    &["navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "toolbar"];
/// Words in a class or id.
const NAMES: &[&str] = &[
    "nav",
    "navbar",
    "navbox",
    "navigation",
    "menu",
    "sidebar",
    "breadcrumb",
    "breadcrumbs",
    "toc",
    "pagination",
    "pager",
    "share",
    "social",
    "related",
    "catlinks",
    "dropdown",
    "toolbar",
];
/// The same, for parts that need not be made of links.
const NAMES_OF_NOTICES: &[&str] =
    &["footer", "consent", "advert", "advertisement", "editsection", "headerlink", "noprint"];

#[derive(Clone, Copy, Default)]
struct Size {
    text: usize,
    linked_text: usize,
    links: usize,
}

/// Returns the element that holds the page's own content.
pub(super) fn strip(page: &Document) -> NodeRef<'_> {
    let sizes = measure(page.root());
    let size = |node: &NodeRef| sizes.get(&node.id).copied().unwrap_or_default();
    let own_text = |node: &NodeRef| size(node).text - size(node).linked_text;
    let main = page.select("main, [role=main]").nodes().iter().copied().max_by_key(own_text);
    let main = main.filter(|main| own_text(main) * 4 > own_text(&page.root()));
    let root = main.unwrap_or(page.root());

    let mut pending = vec![(root, main.is_some())];
    while let Some((parent, in_content)) = pending.pop() {
        for node in parent.element_children() {
            // Whatever its name, a part that holds most of the page is the page, as the links of an
            // index are.
            let is_minor = own_text(&node) * 2 <= own_text(&root)
                && (own_text(&root) > LEAST_OWN_TEXT || size(&node).text * 2 <= size(&root).text);
            if is_minor && is_furniture(&node, size(&node), in_content) {
                node.remove_from_parent();
            } else if !node.has_name("pre") {
                pending.push((node, in_content || node.has_name("article")));
            }
        }
    }
    root
}

fn is_furniture(node: &NodeRef, size: Size, in_content: bool) -> bool {
    let labels =
        format!("{} {}", node.class().unwrap_or_default(), node.id_attr().unwrap_or_default())
            .to_lowercase();
    let is_named = |names: &[&str]| labels.split([' ', '-', '_']).any(|word| names.contains(&word));
    let links_in_ten = size.linked_text * 10 / size.text.max(1);
    match node.node_name().as_deref().unwrap_or_default() {
        "nav" => true,
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "tr" | "td" | "th" => false,
        "footer" if !in_content => true,
        "header" | "aside" if !in_content && links_in_ten >= 5 => true,
        "ul" | "div" | "table" if !in_content && size.links >= 4 && links_in_ten >= 8 => true,
        name => {
            node.attr("role").is_some_and(|role| ROLES.contains(&&*role))
                || name != "a" && links_in_ten >= 4 && is_named(NAMES)
                || size.text < 1_000 && is_named(NAMES_OF_NOTICES)
        }
    }
}

/// The visible text under each node.
fn measure(root: NodeRef) -> HashMap<NodeId, Size> {
    let mut sizes: HashMap<NodeId, Size> = HashMap::new();
    for node in root.descendants().iter().rev() {
        let mut size = sizes.get(&node.id).copied().unwrap_or_default();
        if node.is_text() {
            size.text = node.text().trim().len();
        } else if is_invisible(node) {
            size = Size::default();
        } else if node.has_name("a") && node.has_attr("href") {
            size = Size { linked_text: size.text, links: 1, ..size };
        }
        sizes.insert(node.id, size);
        if let Some(parent) = node.parent() {
            let sum = sizes.entry(parent.id).or_default();
            sum.text += size.text;
            sum.linked_text += size.linked_text;
            sum.links += size.links;
        }
    }
    sizes
}

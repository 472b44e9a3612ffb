//! Checks a page of a list before OpenDAL sees it, which takes any XML for an empty list that ends there.

use std::ops::Range;

use lorebase_common::error::Result;
use roxmltree::{Document, Node, ParsingOptions};

use crate::net::malformed;

const MAX_NODES: u32 = 4_000_000;

pub struct ListPage {
    pub xml: String,
    pub entries: usize,
    pub promises_more: bool,
    /// From its first entry to the end of its last.
    span: Range<usize>,
}

pub fn check(bytes: Vec<u8>) -> Result<ListPage> {
    let xml = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&xml, options)
        .map_err(|_| malformed("it is not whole XML"))?;
    let root = document.root_element();
    let text = |name| children(root, name).find_map(|child| child.text()).map(str::trim);
    let has_token = text("NextContinuationToken").or(text("NextMarker")).is_some();
    let (entry, promises_more) = match (root.tag_name().name(), text("IsTruncated")) {
        ("ListBucketResult", Some("true")) if has_token => ("Contents", true),
        ("ListBucketResult", Some("false")) => ("Contents", false),
        // Even an empty folder lists itself.
        ("multistatus", _) if children(root, "response").next().is_some() => ("response", false),
        _ => return Err(malformed("it is no whole list of files")),
    };
    let ranges: Vec<_> = children(root, entry).map(|entry| entry.range()).collect();
    let span =
        ranges.first().zip(ranges.last()).map_or(0..0, |(first, last)| first.start..last.end);
    Ok(ListPage { entries: ranges.len(), promises_more, span, xml })
}

impl ListPage {
    pub fn join(mut self, next: &Self) -> Self {
        self.xml.insert_str(self.span.end, &next.xml[next.span.clone()]);
        self.span.end += next.span.len();
        self
    }
}

fn children<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_list_that_says_whether_it_ends_passes() {
        let list = |inner: &str| format!("<ListBucketResult>{inner}</ListBucketResult>");
        let whole = list("<IsTruncated>false</IsTruncated><Contents/>");
        assert_eq!(check(whole.clone().into()).unwrap().entries, 1);
        let cut = (0..whole.len()).map(|end| whole[..end].to_owned());
        let others = [
            list(""),
            list("<IsTruncated>true</IsTruncated><NextContinuationToken/><Contents/>"),
            "<multistatus/>".into(),
            "<html><p>Sign in</p></html>".into(),
        ];
        assert!(cut.chain(others).all(|xml| check(xml.into()).is_err()));
    }
}

//! What shape of answer a question asks for.

use lorebase_document::patterns;
use lorebase_document::script::chinese_number;
use regex::Captures;

const ORDINALS: [&str; 12] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth",
];
const NUMBER: &str = "[0-9]{1,4}(?:\\.[0-9]{1,3}){0,3}|[一二三四五六七八九十百零]{1,6}";

patterns! {
    SUMMARY = r"(?xi) ^(?:(?:please|can\syou|could\syou|give\sme|write|provide|i\s(?:need|want))\s)* (?:an?\s)? (?:(?:short|brief|quick)\s)?
            (?: summari[sz]e | sum\sup | summary | recap | overview | outline | tl;?dr ) \b (?:\s(?:of|for|on)\b)?
        | ^what\s(?:is|are)\sthe\s(?:gist|(?:main|key)\s(?:points|takeaways))\s(?:of|in|from) | \s(?:summary|recap|tl;?dr)\W*$
        | ^what(?:\sis|'s)\sin\b | ^what\s(?:happened|was\sdiscussed)\s(?:in|at|during)(?<kept>\s.*\bmeeting.*)
        | ^what\s(?:is|was|does)(?<inner>\s.*)\s(?:about|cover|contain)\W*$
        | ^(?:请|帮我|给我|麻烦|能否|能不能|简单|简要)* (?:总结|概括|概述|归纳|梳理) (?:一?下)? | 的?(?:要点|摘要|概要|大意|主要内容|大致内容)(?:是什么|有哪些)?\W*$
        | [里中]?(?:主要|都|大概|大致)(?:讲|说|写)(?:了|的是?)?些?(?:什么|啥)\W*$ | [里中]?(?:讲|说|写)(?:了|的是?)些?(?:什么|啥)\W*$";
    CLAUSE = format!(r"(?i)第\s*(?<n>{NUMBER})\s*(?<unit>[条章节款])|(?:\b(?<name>article|section|clause|chapter)|§)\s*(?<m>{NUMBER})");
    DOTTED_CLAUSE = r"(?i)(?:^|[^0-9A-Za-z.])(?<n>[0-9]{1,2}(?:\.[0-9]{1,2}){1,2})\s*(?:条|says?\b|是什么|写|规定|的内容)";
    PAGE = format!(r"(?i)第\s*(?<n>{NUMBER})\s*页|\b(?:page|slide|p\.)\s*(?<m>[0-9]{{1,4}})\b");
    STEP = format!(r"(?i)第\s*(?<n>{NUMBER})\s*个?步骤?|(?:\bstep|步骤)\s*(?<m>[0-9]{{1,3}})|\b(?<word>{}|[0-9]{{1,2}}(?:st|nd|rd|th)|last|final) step\b|(?<last>最后一个?步骤?)", ORDINALS.join("|"));
    NEXT = r"(?i)\bwhat(?:'s| is| comes| happens| do (?:i|we) do| should (?:i|we) do)(?: the)?(?: next step)? (?:right |directly |next )?after\b(?<anchor>[^,?]*)|\bnext step\b|\bwhat(?:'s| is| comes)? next\b|^(?:and )?then(?: what)?\W*$|(?<before>[^，,]*?)之?后的?(?:下一步|是哪一?步|该?做什么|要做什么)|下一步|^(?:那|那么)?(?:然后|接下来|之后)呢";
    LIST = r"(?i)\b(?:steps|procedure|checklist|instructions|walk me through|step by step|list (?:all|the|every|of)|what are (?:all )?the)\b|^list\b|步骤|流程|列出|列举|有哪些|清单";
    CHANGES = r"(?i)\bwhat(?:'s| is| has| have| was)? (?:changed|new|different)\b|\b(?:what|which|any|list)(?: are| were)?(?: the)? changes\b|\bhow (?:has|have|did)\b(?<kept>.*)\bchanged?\b|有?(?:哪些|什么|啥)(?:变化|变动|改动|修改|调整|更新)|(?:修?改|变|调整)了(?:哪些|什么|啥)(?:地方|内容)?";
    pub COMPARE = r"(?i)\b(?:compared?|comparison(?: of)?|(?:what(?:'s| is| are) the )?differences?(?: between)?|differs?|versus|vs|respectively)\b|有?(?:什么|啥|哪些)?(?:区别|差别|差异|不同)|(?:对比|比较)(?:一下)?|相比|分别";
    CHOICE = r"(?i)\b(?:which|who)\b.* or |哪一?[个款种].*还是|[和与跟].*哪一?[个款种]";
    /// What asks for a place in a document, beside its name.
    ASKING = r"(?i)\b(?:what(?:'s| is| does| do)?|says?|states?|show me|read|quote|written|of|in|on)\b|[里中]?的?(?:是|写的?是?|说的?是?|规定的?是?|内容是?)*了?(?:什么|啥|怎么(?:规定|写|说)的)(?:内容)?|[?？]";
    pub LATEST = r"(?i)\b(?:latest|last|most recent|newest|current(?:ly)?|now)\b|最新|最近|上一?次|目前|现在";
    pub EARLIER_EDITION = r"(?i)\b(?:old|older|previous|earlier|former) (?:\w+ )?(?:edition|version|revision|policy|rules?)\b|[旧老]版|上一版|以前的(?:制度|规定|版本)|旧的?(?:制度|规定)";
}

#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Fact,
    /// All steps or items.
    List,
    Summary,
    Compare,
    /// How two editions differ.
    Changes,
    Place(Locator),
    /// The step with this number, or the last.
    Step(Option<usize>),
    /// The step after the one that these words describe.
    Next(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Locator {
    Page(u32),
    Clause {
        /// `7` or `6.2`.
        number: String,
        is_chapter: bool,
    },
}

/// The intent, and the question without the words that only state it.
pub fn of(question: &str, last_answer: Option<&str>) -> (Intent, String) {
    let without = |found: &Captures| {
        let whole = found.get_match();
        format!("{} {}", &question[..whole.start()], &question[whole.end()..])
    };
    let named = |text: &str| trimmed(&ASKING.replace_all(text, " "));
    if let Some(found) = CLAUSE.captures(question).or_else(|| DOTTED_CLAUSE.captures(question))
        && let Some(number) = number_in(&found)
    {
        let unit =
            found.name("unit").or(found.name("name")).map(|unit| unit.as_str().to_lowercase());
        let is_chapter = matches!(unit.as_deref(), Some("章" | "chapter"));
        let subject = if unit.is_some() { without(&found) } else { question.replace(&number, " ") };
        return (Intent::Place(Locator::Clause { number, is_chapter }), named(&subject));
    }
    if let Some(found) = PAGE.captures(question)
        && let Some(page) = number_in(&found).and_then(|number| number.parse().ok())
    {
        return (Intent::Place(Locator::Page(page)), named(&without(&found)));
    }
    if let Some(found) = NEXT.captures(question) {
        let anchor =
            found.name("anchor").or(found.name("before")).map_or("", |anchor| anchor.as_str());
        let is_named = !lorebase_indexes::analyser::content_words(anchor).is_empty();
        if let Some(described) = Some(anchor).filter(|_| is_named).or(last_answer) {
            return (
                Intent::Next(described.trim().into()),
                named(&format!("{} {}", without(&found), if is_named { anchor } else { "" })),
            );
        }
    }
    if let Some(found) = STEP.captures(question) {
        let word = found.name("word").map_or(String::new(), |word| word.as_str().to_lowercase());
        let spelt = ORDINALS.iter().position(|ordinal| *ordinal == word).map(|at| at + 1);
        let written = number_in(&found).unwrap_or(word);
        return (
            Intent::Step(spelt.or(written.trim_end_matches(char::is_alphabetic).parse().ok())),
            named(&without(&found)),
        );
    }
    if CHANGES.is_match(question) {
        return (
            Intent::Changes,
            trimmed(&COMPARE.replace_all(&CHANGES.replace_all(question, " $kept "), " ")),
        );
    }
    if SUMMARY.is_match(question) {
        return (Intent::Summary, trimmed(&SUMMARY.replace_all(question, " $kept$inner ")));
    }
    let intent = match () {
        _ if COMPARE.is_match(question) || CHOICE.is_match(question) => Intent::Compare,
        _ if LIST.is_match(question) => Intent::List,
        _ => Intent::Fact,
    };
    (intent, question.into())
}

/// In Arabic digits.
pub fn plain_number(text: &str) -> Option<String> {
    match text.starts_with(|letter: char| letter.is_ascii_digit()) {
        true => Some(text.into()),
        false => chinese_number(text).map(|number| number.to_string()),
    }
}

fn number_in(found: &Captures) -> Option<String> {
    plain_number(found.name("n").or(found.name("m"))?.as_str())
}

fn trimmed(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    text.trim_matches(|letter: char| !letter.is_alphanumeric() || letter == '的').into()
}

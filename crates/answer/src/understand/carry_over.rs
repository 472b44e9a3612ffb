//! Carries the subject of an earlier question into a follow-up, by rule.

use lorebase_indexes::analyser;

const PRONOUNS: &[&str] = &["it", "they", "them", "he", "she", "him"];
const POSSESSIVES: &[&str] = &["its", "their", "his", "her"];
const POINTERS: &[&str] = &["this", "that", "these", "those", "there", "one", "ones"];
const CHINESE_PRONOUNS: &[&str] = &[
    "它们", "他们", "她们", "这个", "那个", "这些", "那些", "这款", "那款", "它", "他", "她", "其",
    "该",
];
const LEAD_INS: &[&str] =
    &["and what about ", "and how about ", "what about ", "how about ", "and "];

/// What opens a request without being its subject.
const REQUESTS: &[&str] = &[
    "please",
    "can",
    "could",
    "would",
    "you",
    "me",
    "us",
    "i",
    "tell",
    "explain",
    "describe",
    "show",
    "give",
    "list",
    "summarise",
    "summarize",
    "outline",
    "define",
    "find",
    "want",
    "need",
    "like",
    "to",
    "know",
    "more",
    "some",
    "information",
    "details",
    "about",
    "on",
];
const CHINESE_REQUESTS: &[&str] = &[
    "请问",
    "请",
    "麻烦",
    "帮我",
    "给我",
    "我想",
    "告诉我",
    "知道",
    "了解",
    "介绍",
    "解释",
    "说明",
    "总结",
    "说说",
    "讲讲",
    "一下",
    "关于",
];

/// `earlier` are the user's questions before this one, oldest first.
pub fn standalone(earlier: &[String], question: &str) -> String {
    let mut before: Option<(String, String)> = None;
    for asked in earlier {
        let whole = before.as_ref().and_then(|(last, subject)| complete(asked, last, subject));
        // A completed follow-up keeps its subject, unless it names another.
        let kept = before
            .filter(|(_, subject)| whole.as_ref().is_some_and(|whole| whole.contains(subject)));
        let whole = whole.unwrap_or_else(|| asked.clone());
        before = kept
            .map(|(_, subject)| subject)
            .or_else(|| subject_of(&whole))
            .map(|subject| (whole, subject));
    }
    before
        .and_then(|(last, subject)| complete(question, &last, &subject))
        .unwrap_or_else(|| question.into())
}

/// `None` if the question stands alone.
fn complete(question: &str, last: &str, subject: &str) -> Option<String> {
    if analyser::literal(question).contains(&analyser::literal(subject)) {
        return None;
    }
    if analyser::is_chinese(question) {
        complete_chinese(question.trim(), last, subject)
    } else {
        complete_english(question.trim(), last, subject)
    }
}

fn complete_english(question: &str, last: &str, subject: &str) -> Option<String> {
    let lead_in = LEAD_INS.iter().find(|lead_in| {
        question.get(..lead_in.len()).is_some_and(|start| start.eq_ignore_ascii_case(lead_in))
    });
    let rest = &question[lead_in.map_or(0, |lead_in| lead_in.len())..];
    let words: Vec<_> = rest.split_whitespace().collect();
    let is_among = |list: &[&str], word: &str| list.contains(&bare(word).to_lowercase().as_str());
    let own_name = name_in(&words, lead_in.is_some());
    if let Some(at) =
        words.iter().position(|word| is_among(PRONOUNS, word) || is_among(POSSESSIVES, word))
        && name_in(&words[..at], lead_in.is_some()).is_none()
    {
        let owner =
            format!("{subject}{}", if is_among(POSSESSIVES, words[at]) { "'s" } else { "" });
        let replaced = words[at].replacen(bare(words[at]), &owner, 1);
        return Some([&words[..at], &[replaced.as_str()], &words[at + 1..]].concat().join(" "));
    }
    let content_words = analyser::content_words(rest).len();
    let phrase = rest.trim_end_matches(['?', '.', ' ']);
    let is_a_fragment = words.first().is_some_and(|word| {
        is_among(&["the", "a", "an"], word) || !analyser::content_words(word).is_empty()
    });
    match own_name {
        // "And the Borealis?" asks the last question of another thing.
        Some(name)
            if lead_in.is_some() && content_words <= analyser::content_words(&name).len() =>
        {
            Some(last.replacen(subject, &name, 1))
        }
        Some(_) => None,
        None if is_a_fragment && (lead_in.is_some() || words.len() <= 2) && content_words <= 3 => {
            Some(format!("What is {phrase} of {subject}?"))
        }
        None => (lead_in.is_some()
            || content_words <= 1
            || words.last().is_some_and(|word| is_among(POINTERS, word)))
        .then(|| format!("{phrase} ({subject})?")),
    }
}

fn complete_chinese(question: &str, last: &str, subject: &str) -> Option<String> {
    let words = analyser::tagged(question);
    if let Some(at) = words.iter().position(|(word, _)| CHINESE_PRONOUNS.contains(word))
        && !words[..at].iter().any(|(_, tag)| is_noun(tag))
    {
        let replaced = words
            .iter()
            .enumerate()
            .map(|(index, (word, _))| if index == at { subject } else { word });
        return Some(replaced.collect());
    }
    let rest = question.trim_start_matches("那么").trim_start_matches('那');
    let fragment = rest
        .trim_end_matches(['？', '?', '。'])
        .strip_suffix('呢')
        .filter(|_| analyser::content_words(rest).len() <= 2);
    match fragment {
        Some(name)
            if analyser::tagged(name)
                .iter()
                .any(|(_, tag)| analyser::is_name_tag(tag) || *tag == "eng") =>
        {
            Some(last.replacen(subject, name, 1))
        }
        Some(what) => Some(format!("{subject}的{}是什么？", what.trim_start_matches('的'))),
        None => (analyser::content_words(rest).len() <= 1).then(|| format!("{subject}{rest}")),
    }
}

fn subject_of(question: &str) -> Option<String> {
    if analyser::is_chinese(question) {
        if let Some((title, _)) =
            question.split_once('《').and_then(|(_, rest)| rest.split_once('》'))
        {
            return Some(title.into());
        }
        // A Chinese question opens with its topic.
        let mut topic = question.trim();
        while let Some(rest) = CHINESE_REQUESTS.iter().find_map(|word| topic.strip_prefix(word)) {
            topic = rest;
        }
        let words = analyser::tagged(topic);
        let start = words.iter().position(|(_, tag)| is_noun(tag))?;
        let is_part = |(word, tag): &&(&str, &str)| {
            is_noun(tag)
                || word
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || " -_.".contains(letter))
        };
        return Some(
            words[start..]
                .iter()
                .take_while(is_part)
                .map(|(word, _)| *word)
                .collect::<String>()
                .trim()
                .into(),
        );
    }
    let words: Vec<_> = question.split_whitespace().collect();
    name_in(&words, false).or_else(|| {
        // An English question tends to end with its subject: "the weight of the steel kettle".
        let after_article = words.iter().rposition(|word| {
            ["the", "a", "an", "my", "our"].contains(&word.to_lowercase().as_str())
        });
        let asks = |word: &&&str| REQUESTS.contains(&bare(word).to_lowercase().as_str());
        let after_request = words.iter().take_while(asks).count();
        let rest =
            words[after_article.map_or(after_request, |at| at + 1)..].iter().map(|word| bare(word));
        let is_content = |word: &&str| !analyser::content_words(word).is_empty();
        let phrase: Vec<_> =
            rest.skip_while(|word| !is_content(word)).take_while(is_content).take(3).collect();
        (!phrase.is_empty()).then(|| phrase.join(" "))
    })
}

/// The first run of capitalised words or identifiers.
fn name_in(words: &[&str], may_open: bool) -> Option<String> {
    let is_name = |(at, word): &(usize, &str)| {
        let is_capitalised =
            word.starts_with(char::is_uppercase) && *word != "I" && (*at > 0 || may_open);
        is_capitalised || !analyser::identifiers(word).is_empty()
    };
    let words = words.iter().map(|word| bare(word).trim_end_matches("'s")).enumerate();
    let name: Vec<_> = words
        .skip_while(|word| !is_name(word))
        .take_while(|word| is_name(word) || word.1.parse::<u32>().is_ok())
        .map(|word| word.1)
        .collect();
    (!name.is_empty()).then(|| name.join(" "))
}

fn is_noun(tag: &str) -> bool {
    tag.starts_with('n') || ["eng", "vn", "j"].contains(&tag)
}

fn bare(word: &str) -> &str {
    word.trim_matches(|letter: char| !letter.is_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_follow_up_gets_the_earlier_subject_and_a_new_question_does_not() {
        let kettle = &["How heavy is the Aurora kettle?"][..];
        let pump = &["极光水壶有多重？"][..];
        for (earlier, question, expected) in [
            (kettle, "And the price?", "What is the price of Aurora?"),
            (kettle, "Is it dishwasher safe?", "Is Aurora dishwasher safe?"),
            (kettle, "What is its colour?", "What is Aurora's colour?"),
            (kettle, "What about the Borealis?", "How heavy is the Borealis kettle?"),
            (
                kettle,
                "How many days of leave do staff get?",
                "How many days of leave do staff get?",
            ),
            (
                &["How heavy is the Aurora kettle?", "And the price?"],
                "Who makes it?",
                "Who makes Aurora?",
            ),
            (
                &["what is the weight of the steel kettle"],
                "how much is it",
                "how much is steel kettle",
            ),
            (&["Tell me about refunds."], "When are they paid?", "When are refunds paid?"),
            (&["Could you explain parental leave?"], "Is it paid?", "Is parental leave paid?"),
            (&["请介绍一下极光水壶"], "它多少钱", "极光水壶多少钱"),
            (pump, "它多少钱", "极光水壶多少钱"),
            (pump, "那保修期呢？", "极光水壶的保修期是什么？"),
            (pump, "员工每年有几天年假？", "员工每年有几天年假？"),
            (&["PX-200的功率是多少？"], "它多少钱？", "PX-200多少钱？"),
        ] {
            assert_eq!(
                standalone(
                    &Vec::from_iter(earlier.iter().map(|asked| asked.to_string())),
                    question
                ),
                expected
            );
        }
    }
}

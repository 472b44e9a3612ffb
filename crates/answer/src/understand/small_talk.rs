//! Tells a question from the pleasantries around it.

use lorebase_document::patterns;
use lorebase_indexes::analyser;

const GREETINGS: &str = r"\b(?:hi+|hello|hey+|hiya|howdy|yo|greetings|(?:good )?(?:morning|afternoon|evening)|good day|how are you(?: doing)?|nice to meet you)\b|[你您]们?好|大家好|早上好|[上中下]午好|晚上好|早安|^早$|嗨|哈[喽啰]|在[吗么不]";
const THANKS: &str = r"\b(?:thanks?|thank you|thx|ty|cheers|appreciated?|(?:good)?bye|see you|good night|ok(?:ay)?|got it|i see|great|perfect|cool|nice|awesome|understood)\b|[多感]?谢谢?|辛苦|再见|拜拜|晚安|好的|^好$|明白|知道了|收到|懂了|太好了|太棒了|不错";
/// Words that may stand beside a greeting or thanks, or make up a clause that asks nothing.
const PADDING: &str = r"\b(?:sorry|please|pl[sz]|excuse me|lol|haha+|um+|uh+|hmm+|oh|well|so|btw|by the way|anyway|just wondering|in advance|a lot|very much|so much|many|much|there|all|everyone|again|help(?:ful|s|ed)?|urgent|that(?:'?s| is| was)?|for (?:the|your)|you|it|(?:(?:i have|got) )?(?:an? |one |another )?(?:(?:dumb|stupid|silly|quick|random|small) )?(?:q|question))\b|那个啥|那啥|那个|不好意思|抱歉|打扰一?下?|麻烦一?下?|请问一?下?|[我想]*(?:问|请教|咨询)一?(?:下|个问题|个事儿?)|救命|求助|紧急|急|在线等|拜托|非常|[你您]的?|帮助|[啊呀哈嗯哦呃啦了呢吧]";

patterns! {
    GREETING = format!("(?i){GREETINGS}");
    THANKING = format!("(?i){THANKS}");
    IDLE = format!("(?i){GREETINGS}|{THANKS}|{PADDING}");
    CLAUSE = r"(?:[^,.!?;:，。！？；：\n]|[.,:][0-9A-Za-z/])+[,.!?;:，。！？；：\n]*";
    OPENING = r"(?i)^\s*(?:(?:hey|hi|so|ok|okay|well|um|btw|please|pls|(?:can|could) you(?: please)? tell me|do you know|i(?: would|'d) like to know|i (?:want|need) to know|i was wondering|just wondering)\s+|请问一?下?|[我想]*(?:问|请教|咨询)一?下|我想知道|麻烦问一?下|你知道)+";
    CLOSING = r"(?i)(?:\s+(?:lol|haha|thx|thanks|pl[sz]|please))+([,.!?]*\s*)$";
    /// All that a question about the base itself is made of.
    ABOUT_THE_BASE = r"(?i)\b(?:what'?s?|which|who|how|can|could|do|does|are|is|you|your|i|me|we|have|has|got|know|about|answer|ask|help|with|tell|list|show|all|the|this|a|of|in|on|there|here|available|cover|contain|access|to|kinds?|sorts?|things|stuff|topics?|questions?|information|documents?|docs|files?|knowledge|base|uploaded|stored)\b|知识库|文档|文件|资料|内容|问题|信息|东西|主题|哪些|什么|回答|知道|可以|能够?|列出|列一下|所有|全部|上传|收录|目前|现在|这[里个]|[你您我们里面中都有会做干啥问帮忙是谁的了些呢吗啊呀一下]";
    NAMES_THE_BASE = r"(?i)\b(?:you|your|knowledge|here|i ask)\b|^\W*help\W*$|知识库|[你您]|这里|我[能可]以?问";
    NAMES_DOCUMENTS = r"(?i)\b(?:documents|docs|files)\b|文档|文件|资料";
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SmallTalk {
    Greeting,
    Thanks,
    /// "What do you have?"
    Contents,
}

/// `None` if there is anything to search for. In a conversation, "which documents?" is a follow-up.
pub fn of(message: &str, has_history: bool) -> Option<SmallTalk> {
    let message = analyser::fold(message);
    let is_made_of = |words: &regex::Regex, text: &str| {
        !words.replace_all(text, "").contains(char::is_alphanumeric)
    };
    let bare = message.trim_matches(|letter: char| !letter.is_alphanumeric());
    if is_made_of(&IDLE, bare) && THANKING.is_match(bare) {
        return Some(SmallTalk::Thanks);
    }
    if is_made_of(&IDLE, bare) && GREETING.is_match(bare) {
        return Some(SmallTalk::Greeting);
    }
    let asked = tidy(&message);
    let is_about_the_base = NAMES_THE_BASE.is_match(&asked)
        || !has_history
            && NAMES_DOCUMENTS.is_match(&asked)
            && asked.chars().count() > 5
            && asked.trim() != "documents";
    (is_about_the_base && is_made_of(&ABOUT_THE_BASE, &asked)).then_some(SmallTalk::Contents)
}

/// The message without the clauses that ask nothing.
pub fn tidy(message: &str) -> String {
    let clauses = CLAUSE.find_iter(message).map(|clause| clause.as_str());
    let asking = clauses
        .filter(|clause| IDLE.replace_all(clause.trim(), "").contains(char::is_alphanumeric));
    let tidied: String = asking.map(|clause| CLOSING.replace(clause, "$1")).collect();
    let tidied = OPENING.replace(&tidied, "");
    if tidied.contains(char::is_alphanumeric) {
        tidied.trim().into()
    } else {
        message.trim().into()
    }
}

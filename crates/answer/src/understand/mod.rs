//! What a question asks for, and what to search for.

mod follow_up;
mod intent;
pub mod rewrite;
mod sides;
pub mod small_talk;
pub mod spelling;

use std::collections::BTreeSet;

use lorebase_indexes::analyser;
use lorebase_models::{Message, Role};

pub use intent::{Intent, Locator, plain_number};

use crate::marks::{Mark, marks};

/// One thing to search for.
#[derive(Debug, Clone)]
pub struct Sought {
    pub text: String,
    pub words: BTreeSet<String>,
    pub marks: Vec<Mark>,
    pub is_chinese: bool,
    pub context: Option<Context>,
}

/// What the conversation adds to a turn.
#[derive(Debug, Clone)]
pub struct Context {
    /// The turn as it would be put without the conversation.
    pub text: String,
    /// How much that counts beside the turn alone, from 0 to 1.
    pub weight: f32,
    /// The words and marks that the turn takes over.
    pub words: BTreeSet<String>,
    pub marks: Vec<Mark>,
    /// The last question with its answer, by which their documents can be found again.
    pub exchange: String,
}

#[derive(Debug, Clone)]
pub struct Understood {
    /// Without greetings and slips.
    pub question: String,
    pub sought: Sought,
    pub intent: Intent,
    /// The things that it compares.
    pub sides: Vec<Sought>,
    pub wants_latest: bool,
    pub wants_earlier_edition: bool,
}

impl Sought {
    pub fn new(text: String) -> Self {
        let (words, marks) = (analyser::content_words(&text), marks(&text));
        Self { is_chinese: analyser::is_chinese(&text), text, words, marks, context: None }
    }

    /// Whether it makes little sense without the conversation.
    pub fn depends(&self) -> bool {
        self.context.as_ref().is_some_and(|context| context.weight >= 0.5)
    }

    /// As it stands alone.
    pub fn whole(&self) -> &str {
        self.context.as_ref().filter(|_| self.depends()).map_or(&self.text, |context| &context.text)
    }

    /// Its own, and those that it takes over.
    pub fn all_marks(&self) -> impl Iterator<Item = &Mark> {
        self.marks.iter().chain(self.context.iter().flat_map(|context| &context.marks))
    }
}

impl Understood {
    /// A sentence that is searched for as it stands.
    pub fn statement(text: String) -> Self {
        Self {
            sought: Sought::new(text.clone()),
            question: text,
            intent: Intent::Fact,
            sides: Vec::new(),
            wants_latest: false,
            wants_earlier_edition: false,
        }
    }
}

/// `rewritten` is what a chat model made of a follow-up.
pub fn understand(question: String, history: &[Message], rewritten: Option<String>) -> Understood {
    let last_answer = history.last().filter(|message| message.role == Role::Assistant);
    let (intent, subject) = intent::of(&question, last_answer.map(|message| &*message.content));
    let with_context = |text: String| {
        let mut sought = Sought::new(text);
        sought.context = follow_up::context(&question, &sought, history, rewritten.as_deref());
        if let Some(context) = sought.context.as_ref().filter(|_| sought.text.is_empty()) {
            sought.text.clone_from(&context.text);
        }
        sought
    };
    let mut sought = with_context(subject);
    if sought.text.is_empty() {
        sought.text.clone_from(&question);
    }
    let sides = match intent {
        Intent::Fact | Intent::List | Intent::Compare | Intent::Changes => {
            sides::of(&question, matches!(intent, Intent::Compare | Intent::Changes))
        }
        _ => Vec::new(),
    };
    Understood {
        sides: sides.into_iter().map(Sought::new).collect(),
        wants_latest: intent::LATEST.is_match(&question),
        wants_earlier_edition: intent::EARLIER_EDITION.is_match(&question),
        question,
        sought,
        intent,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(question: &str) -> Understood {
        understand(small_talk::tidy(question), &[], None)
    }

    #[test]
    fn the_words_of_a_request_are_not_searched_for() {
        let clause = |number: &str| {
            Intent::Place(Locator::Clause { number: number.into(), is_chapter: false })
        };
        for (question, intent, subject) in [
            ("Could you give me a brief summary of the lease?", Intent::Summary, "the lease"),
            ("租赁合同主要讲了什么？", Intent::Summary, "租赁合同"),
            ("租赁合同第十一条是怎么规定的？", clause("11"), "租赁合同"),
            ("What does section 4.2 of the lease say?", clause("4.2"), "the lease"),
            ("the third step of descaling", Intent::Step(Some(3)), "the descaling"),
            ("How do I print a summary report?", Intent::Fact, "How do I print a summary report?"),
            (
                "Hi! Quick question: is version 2.5 safe? Thanks",
                Intent::Fact,
                "is version 2.5 safe?",
            ),
        ] {
            let understood = read(question);
            assert_eq!((understood.intent, understood.sought.text.as_str()), (intent, subject));
        }
    }

    #[test]
    fn a_comparison_has_a_question_for_each_side() {
        for (question, sides) in [
            ("H2和H6的重量有什么区别？", ["H2 的重量 ？", "H6的重量 ？"]),
            (
                "Which is older, Oslo Depot or Porto Yard?",
                ["Which is older, Oslo Depot ?", "Which is older, Porto Yard?"],
            ),
            (
                "What is the difference between sick leave and unpaid leave?",
                ["sick leave ?", "unpaid leave?"],
            ),
        ] {
            let found: Vec<_> = read(question).sides.into_iter().map(|side| side.text).collect();
            assert_eq!(found, sides);
        }
        assert!(read("Are bread and butter free?").sides.is_empty());
    }

    #[test]
    fn a_question_is_no_small_talk() {
        for question in [
            "hello world program",
            "Thanksgiving",
            "What documents do I need?",
            "好的合同有哪些",
            "nice restaurants",
            "What is it?",
            "files",
        ] {
            assert_eq!(small_talk::of(question, false), None, "{question}");
        }
    }

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn no_text_breaks_understanding_or_the_units(
            text in "(第|条|步|和|区别|总结|2026|年|3月|K5|K3| and |step |Q: |vs|A|é|？|\\?|:| \\| |\n|1\\. |[ .,]|\\PC){0,16}",
        ) {
            let history = [Message::new(Role::User, &text), Message::new(Role::Assistant, &text)];
            understand(small_talk::tidy(&text), &history, None);
            for unit in crate::units::units(&text) {
                prop_assert!(text.get(unit.range).is_some_and(|quote| !quote.trim().is_empty()));
            }
        }
    }
}

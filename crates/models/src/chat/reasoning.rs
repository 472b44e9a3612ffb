//! Keeps reasoning that a server leaves in the content out of the answer.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

pub struct Reasoning {
    /// Content that may still turn out to be part of a tag.
    undecided: String,
    answer: String,
    /// What was read while `may_be_inside`, in case no closing tag comes.
    held: String,
    released: usize,
    received: usize,
    is_inside: bool,
    /// Some templates open the reasoning themselves, so that only its end has a tag.
    may_be_inside: bool,
}

impl Reasoning {
    pub fn new(always_thinks: bool) -> Self {
        let (undecided, answer, held) = Default::default();
        Self {
            undecided,
            answer,
            held,
            released: 0,
            received: 0,
            is_inside: false,
            may_be_inside: always_thinks,
        }
    }

    /// `is_kept_apart` says that the server has a field of its own for reasoning.
    pub fn push(&mut self, content: &str, is_kept_apart: bool) {
        if is_kept_apart && std::mem::take(&mut self.may_be_inside) {
            self.answer.push_str(&std::mem::take(&mut self.held));
        }
        self.received += content.len();
        for letter in content.chars() {
            self.undecided.push(letter);
            if self.undecided == OPEN || self.undecided == CLOSE {
                if self.undecided == CLOSE && !self.is_inside {
                    (self.answer, self.released) = (String::new(), 0);
                }
                (self.is_inside, self.may_be_inside) = (self.undecided == OPEN, false);
                self.held.clear();
                self.undecided.clear();
            } else if !OPEN.starts_with(&self.undecided) && !CLOSE.starts_with(&self.undecided) {
                let decided = self.undecided.len() - usize::from(letter == '<');
                let text = self.undecided.drain(..decided);
                match (self.is_inside, self.may_be_inside) {
                    (true, _) => {}
                    (false, true) => self.held.extend(text),
                    (false, false) => self.answer.extend(text),
                }
            }
        }
    }

    /// Text that has not been released yet. Space before the answer is left out.
    pub fn release(&mut self, is_over: bool) -> String {
        let tail = if is_over && !self.is_inside && !self.may_be_inside {
            self.undecided.as_str()
        } else {
            ""
        };
        let answer = self.answer.trim_start();
        let text = format!("{}{tail}", &answer[self.released..]);
        self.released = answer.len();
        text
    }

    /// With no tag at all, held text was an answer after all, unless the output cap cut the reasoning short.
    pub fn answer(&self, was_cut: bool) -> String {
        match (self.is_inside, self.may_be_inside && was_cut) {
            (false, false) => format!("{}{}{}", self.answer, self.held, self.undecided),
            _ => self.answer.clone(),
        }
    }

    pub fn received(&self) -> usize {
        self.received
    }
}

pub fn without_reasoning(content: &str) -> String {
    let mut reasoning = Reasoning::new(false);
    reasoning.push(content, false);
    reasoning.answer(false)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// What was streamed, and the final answer.
    fn read(content: &str, size: usize, always_thinks: bool) -> (String, String) {
        let (mut reasoning, mut streamed) = (Reasoning::new(always_thinks), String::new());
        for piece in content.chars().collect::<Vec<_>>().chunks(size) {
            reasoning.push(&String::from_iter(piece), false);
            streamed += &reasoning.release(false);
        }
        (streamed + &reasoning.release(true), reasoning.answer(false))
    }

    #[test]
    fn reasoning_that_never_ends_is_no_answer() {
        assert_eq!(read("<think>so", 2, false), (String::new(), String::new()));
        let mut cut = Reasoning::new(true);
        cut.push("so", false);
        assert_eq!((cut.answer(true), cut.answer(false)), (String::new(), "so".into()));
    }

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn no_reasoning_gets_out_however_it_is_cut(thought in "(<|</|<thi|想| |x){0,6}", answer in "a(<|</th|<think|答| |y){0,6}", size in 1..9_usize) {
            let both = (answer.clone(), answer.clone());
            prop_assert_eq!(&read(&answer, size, false), &both);
            prop_assert_eq!(&read(&format!("<think>{thought}</think>{answer}"), size, false), &both);
            prop_assert_eq!(&read(&format!("{thought}</think>{answer}"), size, true), &both);
            prop_assert_eq!(read(&format!("{thought}</think>{answer}"), size, false).1, answer);
        }
    }
}

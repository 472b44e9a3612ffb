//! Cuts RTF into groups, control words and text.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Open,
    Close,
    /// A control word with its number, or a control symbol such as `~`.
    Word(&'a str, Option<i32>),
    Text(&'a [u8]),
    /// One that is written as `\'e9`.
    Byte(u8),
    Binary(&'a [u8]),
}

#[derive(Clone)]
pub(super) struct Tokens<'a>(pub &'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while_byte(|byte| matches!(byte, b'\r' | b'\n' | 0));
        let text =
            self.take_while_byte(|byte| !matches!(byte, b'{' | b'}' | b'\\' | b'\r' | b'\n' | 0));
        if !text.is_empty() {
            return Some(Token::Text(text));
        }
        match self.0.split_off_first()? {
            b'{' => Some(Token::Open),
            b'}' => Some(Token::Close),
            _ => self.control(),
        }
    }
}

impl<'a> Tokens<'a> {
    fn take_while_byte(&mut self, fits: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.0.iter().take_while(|byte| fits(**byte)).count();
        self.0.split_off(..length).unwrap_or_default()
    }

    fn control(&mut self) -> Option<Token<'a>> {
        let ascii = |bytes| str::from_utf8(bytes).unwrap_or_default();
        let word = ascii(self.take_while_byte(|byte| byte.is_ascii_alphabetic()));
        if word.is_empty() {
            return Some(match self.0.split_off(..1)? {
                b"'" => Token::Byte(
                    u8::from_str_radix(ascii(self.0.split_off(..2)?), 16).unwrap_or(b'?'),
                ),
                b"\r" | b"\n" => Token::Word("par", None),
                [byte @ (b'\\' | b'{' | b'}')] => Token::Byte(*byte),
                symbol => Token::Word(ascii(symbol), None),
            });
        }
        let sign = usize::from(matches!(self.0, [b'-', b'0'..=b'9', ..]));
        let digits = self.0[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = ascii(self.0.split_off(..sign + digits)?).parse().ok();
        self.0 = self.0.strip_prefix(b" ").unwrap_or(self.0);
        Some(match (word, number) {
            ("bin", Some(length @ 0..)) => Token::Binary(self.0.split_off(..length as usize)?),
            _ => Token::Word(word, number),
        })
    }

    /// Takes the rest of the open group, and gives it without its closing brace.
    pub fn rest_of_group(&mut self) -> Self {
        let (whole, mut depth) = (self.0, 0usize);
        while let Some(token) = self.next() {
            match token {
                Token::Open => depth += 1,
                Token::Close if depth == 0 => {
                    return Self(&whole[..whole.len() - self.0.len() - 1]);
                }
                Token::Close => depth -= 1,
                _ => {}
            }
        }
        Self(whole)
    }

    /// The content of each group that is in no other.
    pub fn groups(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            self.find(|token| *token == Token::Open).map(|_| self.rest_of_group())
        })
    }

    /// Those of [`Self::groups`] that start with the word `name`.
    pub fn groups_named(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.groups().filter_map(move |mut group| {
            let first = group.find(|token| *token != Token::Word("*", None));
            matches!(first, Some(Token::Word(word, _)) if word == name).then_some(group)
        })
    }

    /// The tokens that are in no group.
    pub fn own(mut self) -> impl Iterator<Item = Token<'a>> {
        std::iter::from_fn(move || {
            let token = self.next()?;
            if token == Token::Open {
                self.rest_of_group();
            }
            Some(token)
        })
    }

    /// The number of one of its own words, which is 1 if it has none.
    pub fn number(&self, name: &str) -> Option<i32> {
        self.clone().own().find_map(|token| match token {
            Token::Word(word, number) if word == name => Some(number.unwrap_or(1)),
            _ => None,
        })
    }

    /// Its own text as the bytes of a picture or an object.
    pub fn data(self) -> Vec<u8> {
        let (mut bytes, mut high) = (Vec::new(), None);
        for token in self.own() {
            match token {
                Token::Binary(raw) => bytes.extend(raw),
                Token::Text(digits) => {
                    for digit in digits.iter().filter_map(|digit| char::from(*digit).to_digit(16)) {
                        match high.take() {
                            Some(high) => bytes.push((high << 4 | digit) as u8),
                            None => high = Some(digit),
                        }
                    }
                }
                _ => {}
            }
        }
        bytes
    }
}

//! Decimal arithmetic by recursive descent. It is exact, but for fractions that never end or are very long.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

use crate::Fault;

const MAX_CHARS: usize = 2_000;
const MAX_DEPTH: usize = 50;
/// Of any number on the way, written out.
const MAX_DIGITS: u64 = 1_000;
/// Of a number that cannot be exact: on the way, and in the result.
const WORKING_DIGITS: u64 = 100;
const ROUNDED_DIGITS: i64 = 30;

type Number = Result<BigDecimal, Fault>;

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    /// Between a function's brackets, a comma parts arguments and not thousands.
    is_in_call: bool,
    is_rounded: bool,
}

pub fn calculate(expression: &str) -> Result<String, Fault> {
    if expression.chars().nth(MAX_CHARS).is_some() {
        return Err(Fault(format!("an expression may have at most {MAX_CHARS} characters")));
    }
    let plain = expression.chars().map(plain).collect::<String>().replace("**", "^");
    let rest = plain.trim_end_matches(['=', '?', ' ']);
    let mut parser = Parser { rest, depth: 0, is_in_call: false, is_rounded: false };
    let value = parser.sum()?;
    if !parser.rest.trim().is_empty() {
        return Err(parser.unexpected());
    }
    Ok(match parser.is_rounded {
        true => {
            let places = value.fractional_digit_count() + ROUNDED_DIGITS - value.digits() as i64;
            let value = value.with_scale_round(places, RoundingMode::HalfUp).normalized();
            format!("{} (rounded)", value.to_plain_string())
        }
        false => value.to_plain_string(),
    })
}

/// Not Unicode's own folding, which would turn `3²` into `32`.
fn plain(letter: char) -> char {
    match letter {
        '×' | '·' => '*',
        '÷' => '/',
        '−' => '-',
        '！'..='～' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
        _ => letter,
    }
    .to_ascii_lowercase()
}

impl Parser<'_> {
    fn sum(&mut self) -> Number {
        let mut value = self.product()?;
        while let Some(sign) = self.take(&['+', '-']) {
            let term = self.product()?;
            value = bounded(if sign == '+' { value + term } else { value - term })?;
        }
        Ok(value)
    }

    fn product(&mut self) -> Number {
        let mut value = self.signed()?;
        while let Some(sign) = self.take(&['*', 'x', '/', '%']) {
            let factor = self.signed()?;
            value = match sign {
                '/' => self.divide(value, factor)?,
                '%' => bounded(value % nonzero(factor)?)?,
                _ => self.multiply(&value, &factor)?,
            };
        }
        Ok(value)
    }

    /// Every recursion passes through here.
    fn signed(&mut self) -> Number {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Fault(format!("an expression may be nested {MAX_DEPTH} deep at most")));
        }
        let value = match self.take(&['+', '-']) {
            Some('-') => -self.signed()?,
            Some(_) => self.signed()?,
            None => self.power()?,
        };
        self.depth -= 1;
        Ok(value)
    }

    fn power(&mut self) -> Number {
        let mut base = self.atom()?;
        // `%` is a remainder before an operand, and else a percentage.
        let is_operand = |next: char| next.is_ascii_digit() || "(.".contains(next);
        if let Some(after) = self.rest.trim_start().strip_prefix('%')
            && !after.trim_start().starts_with(is_operand)
        {
            (self.rest, base) = (after, bounded(base * BigDecimal::new(1.into(), 2))?);
        }
        if self.take(&['^']).is_none() {
            return Ok(base);
        }
        let exponent = whole(&self.signed()?)
            .ok_or("an exponent must be a whole number; use sqrt for a root")?;
        let mut value = BigDecimal::from(1);
        for bit in (0..u64::BITS).rev() {
            value = self.multiply(&value, &value)?;
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                value = self.multiply(&value, &base)?;
            }
        }
        if exponent < 0 { self.divide(1.into(), value) } else { Ok(value) }
    }

    fn atom(&mut self) -> Number {
        self.rest = self.rest.trim_start();
        let name = &self.rest[..self.run_of(|letter| letter.is_ascii_alphabetic())];
        let Some(inside) = self.rest[name.len()..].trim_start().strip_prefix('(') else {
            return self.number();
        };
        let was_in_call = self.is_in_call;
        (self.rest, self.is_in_call) = (inside, was_in_call || !name.is_empty());
        let mut arguments = vec![self.sum()?];
        while self.take(&[',']).is_some() {
            arguments.push(self.sum()?);
        }
        self.take(&[')']).ok_or_else(|| self.unexpected())?;
        self.is_in_call = was_in_call;
        self.apply(name, &arguments)
    }

    fn apply(&mut self, name: &str, arguments: &[BigDecimal]) -> Number {
        let round =
            |value: &BigDecimal, places| value.with_scale_round(places, RoundingMode::HalfUp);
        bounded(match (name, arguments) {
            ("", [value]) => value.clone(),
            ("abs", [value]) => value.abs(),
            ("min", [first, rest @ ..]) => rest.iter().fold(first, Ord::min).clone(),
            ("max", [first, rest @ ..]) => rest.iter().fold(first, Ord::max).clone(),
            ("sqrt", [value]) => {
                let root = value.sqrt().ok_or("a negative number has no square root")?;
                self.is_rounded |= root.square() != *value;
                root
            }
            ("round", [value]) => round(value, 0),
            ("round", [value, places]) => {
                let places = whole(places).filter(|places| places.unsigned_abs() <= MAX_DIGITS);
                round(value, places.ok_or("round takes a whole number of places")?)
            }
            _ => {
                return Err(
                    "the functions are sqrt(a), abs(a), round(a, places), min(a, b) and max(a, b)"
                        .into(),
                );
            }
        })
    }

    fn number(&mut self) -> Number {
        let mut written = self.digits().to_owned();
        while let Some(after) = self.rest.strip_prefix(',')
            && !self.is_in_call
            && after.bytes().take_while(u8::is_ascii_digit).count() == 3
        {
            self.rest = after;
            written += self.digits();
        }
        let value: BigDecimal = written.parse().map_err(|_| self.unexpected())?;
        let Some(after) = self.rest.strip_prefix('e') else { return bounded(value) };
        self.rest = after;
        let sign = if self.take(&['+', '-']) == Some('-') { 1 } else { -1 };
        let exponent: u16 = self.digits().parse().map_err(|_| too_long())?;
        bounded(value * BigDecimal::new(1.into(), sign * i64::from(exponent)))
    }

    /// A fraction that outgrows the limit, as compound interest does, is rounded.
    fn multiply(&mut self, one: &BigDecimal, other: &BigDecimal) -> Number {
        let product = one * other;
        bounded(product.clone()).or_else(|_| {
            self.is_rounded = true;
            bounded(product.with_prec(WORKING_DIGITS))
        })
    }

    fn divide(&mut self, dividend: BigDecimal, divisor: BigDecimal) -> Number {
        let divisor = nonzero(divisor)?;
        let quotient = &dividend / &divisor;
        self.is_rounded |= &quotient * &divisor != dividend;
        bounded(quotient)
    }

    fn unexpected(&self) -> Fault {
        match self.rest.trim().chars().take(20).collect::<String>() {
            rest if rest.is_empty() => {
                "the expression is incomplete or holds a malformed number".into()
            }
            rest => Fault(format!(
                "cannot read the expression at `{rest}`; use only numbers and operators"
            )),
        }
    }

    fn take(&mut self, signs: &[char]) -> Option<char> {
        let rest = self.rest.trim_start();
        self.rest = rest.strip_prefix(signs)?;
        rest.chars().next()
    }

    fn digits(&mut self) -> &str {
        let digits;
        (digits, self.rest) =
            self.rest.split_at(self.run_of(|letter| letter.is_ascii_digit() || letter == '.'));
        digits
    }

    fn run_of(&self, belongs: fn(char) -> bool) -> usize {
        self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len())
    }
}

/// How many digits it takes to write out.
fn length(value: &BigDecimal) -> u64 {
    match value.fractional_digit_count() {
        scale @ ..0 => value.digits() + scale.unsigned_abs(),
        scale => value.digits().max(scale.unsigned_abs()),
    }
}

fn bounded(value: BigDecimal) -> Number {
    Some(value.normalized()).filter(|value| length(value) <= MAX_DIGITS).ok_or_else(too_long)
}

fn too_long() -> Fault {
    Fault(format!("a number would have more than {MAX_DIGITS} digits"))
}

fn nonzero(divisor: BigDecimal) -> Number {
    if divisor.is_zero() { Err("division by zero".into()) } else { Ok(divisor) }
}

fn whole(value: &BigDecimal) -> Option<i64> {
    value.to_i64().filter(|_| value.is_integer())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn expressions_have_their_values() {
        for (expression, value) in [
            ("128×56 = ?", "7168"),
            ("0.1 + 0.2", "0.3"),
            ("（１＋２）ｘ 1,200.50", "3601.5"),
            ("-2^2 + 2**3^2", "508"),
            ("2^-2", "0.25"),
            ("2^100", "1267650600228229401496703205376"),
            ("200 * 15% + 10 % 3", "31"),
            ("1.5e3 - 25E-1", "1497.5"),
            ("max(1,200) + min(3, abs(-2)) + sqrt(144)", "214"),
            ("round(2.675, 2) + round(-0.5)", "1.68"),
            ("1/3*3", "1 (rounded)"),
            ("-2/3", "-0.666666666666666666666666666667 (rounded)"),
            ("round(1000 * (1 + 0.05/12)^360, 2)", "4467.74 (rounded)"),
        ] {
            assert_eq!(calculate(expression).as_deref(), Ok(value), "{expression}");
        }
    }

    #[test]
    fn what_cannot_be_computed_says_why() {
        let deep = "(".repeat(1_000);
        for (expression, cause) in [
            ("1/(2-2)", "zero"),
            ("9^9^9", "digits"),
            ("0.1^99999", "digits"),
            ("1e60000", "digits"),
            ("2^0.5", "whole"),
            ("3²", "`²`"),
            ("1,5 + 2", "`,5"),
            ("1.2.3", "malformed"),
            ("exit(1)", "functions"),
            (&deep, "nested"),
        ] {
            let Fault(fault) = calculate(expression).unwrap_err();
            assert!(fault.contains(cause), "{expression}: {fault}");
        }
    }

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn whole_numbers_agree_with_machine_arithmetic(a: i32, b: i32, c: i32) {
            let expected = i128::from(a) - i128::from(b) * (i128::from(c) + i128::from(a));
            prop_assert_eq!(calculate(&format!("{a} - {b} * ({c} + {a})")), Ok(expected.to_string()));
        }

        #[test]
        fn any_text_gives_a_bounded_number_or_a_fault(text in "([0-9]{1,3}|[-+*/^%().,e中]|sqrt|round){0,12}") {
            prop_assert!(calculate(&text).map_or(true, |value| value.len() < 1_020));
        }
    }
}

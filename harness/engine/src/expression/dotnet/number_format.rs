//! Numeric format strings, standard (`D3`, `N2`) and custom (`#,##0.00`), in the invariant culture.

use super::{LONGEST_STRING, result_too_long};
use crate::expression::{Result, Value};

/// A float with the fewest digits that read back as it.
pub(super) fn shortest(number: f64) -> String {
    Decimal::parse(&format!("{number:e}")).general(17, 'E')
}

/// An integer or a float in a format; nothing if .NET refuses the format.
pub(super) fn format(number: &Value, format: &str) -> Result<Option<String>> {
    let mut characters = format.chars();
    let letter = characters.next().filter(char::is_ascii_alphabetic);
    let digits = characters.as_str();
    let Some(letter) = letter.filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit())) else {
        return Ok(Some(custom(Decimal::new(number, 15), format)));
    };
    let precision = (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX));
    if precision > Some(LONGEST_STRING) {
        return Err(result_too_long());
    }
    Ok(standard(number, letter, precision))
}

fn standard(number: &Value, letter: char, precision: Option<usize>) -> Option<String> {
    /// Enough digits to write any float exactly.
    const EXACT: usize = 770;
    let mut decimal = Decimal::new(number, EXACT);
    let (places, width) = (precision.unwrap_or(2), precision.unwrap_or(0));
    let exponent = if letter.is_ascii_uppercase() { 'E' } else { 'e' };
    let text = match (letter.to_ascii_uppercase(), number) {
        ('B', Value::Int(bits)) => return Some(zero_padded(format!("{bits:b}"), width)),
        ('X', Value::Int(bits)) if letter == 'x' => {
            return Some(zero_padded(format!("{bits:x}"), width));
        }
        ('X', Value::Int(bits)) => return Some(zero_padded(format!("{bits:X}"), width)),
        ('D', Value::Int(_)) => zero_padded(decimal.whole(), width),
        ('G', _) if width > 0 => {
            return Some(decimal.rounded(width as i64).general(width as i64, exponent));
        }
        ('G' | 'R', _) => {
            return Some(super::to_string(number).replace('E', &exponent.to_string()));
        }
        ('E', _) => {
            let places = precision.unwrap_or(6);
            let (mantissa, power) = decimal.clone().scientific(1, places);
            format!("{}{exponent}{power:+04}", mantissa.fixed(places, false))
        }
        ('F', _) => decimal.clone().fixed(places, false),
        ('N', _) => decimal.clone().fixed(places, true),
        ('C', _) if decimal.negative => return Some(format!("(¤{})", decimal.fixed(places, true))),
        ('C', _) => format!("¤{}", decimal.clone().fixed(places, true)),
        ('P', _) => {
            decimal.point += 2;
            format!("{} %", decimal.clone().fixed(places, true))
        }
        _ => return None,
    };
    Some(format!("{}{text}", decimal.sign()))
}

fn zero_padded(digits: String, width: usize) -> String {
    "0".repeat(width.saturating_sub(digits.len())) + &digits
}

/// The number 0.`digits` × 10^`point`. The digits have no zero at either end.
#[derive(Clone)]
struct Decimal {
    negative: bool,
    digits: Vec<u8>,
    point: i64,
    /// Whether a tie rounds to the even digit, as it does for a float in a standard format.
    ties_to_even: bool,
}

impl Decimal {
    /// An integer exactly, or a float to so many significant digits.
    fn new(number: &Value, significant: usize) -> Decimal {
        match number {
            Value::Float(number) => {
                let decimal = Decimal::parse(&format!("{number:.*e}", significant - 1));
                Decimal { ties_to_even: significant > 15, ..decimal }
            }
            _ => Decimal::parse(&format!("{:e}", number.as_int().unwrap_or_default())),
        }
    }

    /// Reads what `{:e}` writes.
    fn parse(text: &str) -> Decimal {
        let (mantissa, power) = text.split_once('e').unwrap_or((text, "0"));
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        let point = power.parse::<i64>().unwrap_or_default() + 1;
        Decimal { negative: text.starts_with('-'), digits, point, ties_to_even: false }.trimmed()
    }

    fn trimmed(mut self) -> Decimal {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        self
    }

    /// Keeps so many leading digits.
    fn rounded(mut self, count: i64) -> Decimal {
        let dropped = self.digits.split_off((count.max(0) as usize).min(self.digits.len()));
        let stays_even = self.ties_to_even
            && dropped == b"5"
            && self.digits.last().is_none_or(|digit| digit % 2 == 0);
        if count >= 0 && dropped.first() >= Some(&b'5') && !stays_even {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(last) => *last += 1,
                None => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            }
        }
        self.trimmed()
    }

    fn rounded_to_places(self, places: usize) -> Decimal {
        let count = self.point + places as i64;
        self.rounded(count)
    }

    /// A mantissa with `whole` digits before the point, and the power of ten that goes with it.
    fn scientific(self, whole: usize, places: usize) -> (Decimal, i64) {
        let rounded = self.rounded((whole + places) as i64);
        let power = if rounded.digits.is_empty() { 0 } else { rounded.point - whole as i64 };
        (Decimal { point: whole as i64, ..rounded }, power)
    }

    fn sign(&self) -> &'static str {
        if self.negative { "-" } else { "" }
    }

    fn digit(&self, index: i64) -> char {
        usize::try_from(index)
            .ok()
            .and_then(|index| self.digits.get(index))
            .map_or('0', |&digit| digit.into())
    }

    /// The digits before the point; at least one.
    fn whole(&self) -> String {
        if self.digits.is_empty() || self.point < 1 {
            "0".into()
        } else {
            (0..self.point).map(|index| self.digit(index)).collect()
        }
    }

    fn fraction(&self, places: usize) -> String {
        (0..places as i64).map(|place| self.digit(self.point + place)).collect()
    }

    /// The magnitude with exactly so many places.
    fn fixed(self, places: usize, grouped: bool) -> String {
        let rounded = self.rounded_to_places(places);
        let (whole, mut text) = (rounded.whole(), String::new());
        for (index, digit) in whole.chars().enumerate() {
            push_digit(&mut text, digit, whole.len() - index - 1, grouped);
        }
        if places > 0 { format!("{text}.{}", rounded.fraction(places)) } else { text }
    }

    /// All the digits, in scientific notation if the number is tiny or has more than `most` whole digits.
    fn general(self, most: i64, exponent: char) -> String {
        let (sign, count) = (self.sign(), self.digits.len());
        if (-3..=most).contains(&self.point) {
            let places = (count as i64 - self.point).max(0) as usize;
            return format!("{sign}{}", self.fixed(places, false));
        }
        let places = count.saturating_sub(1);
        let (mantissa, power) = self.scientific(1, places);
        format!("{sign}{}{exponent}{power:+03}", mantissa.fixed(places, false))
    }
}

/// Writes a whole digit that has `following` more after it.
fn push_digit(text: &mut String, digit: char, following: usize, grouped: bool) {
    text.push(digit);
    if grouped && following > 0 && following.is_multiple_of(3) {
        text.push(',');
    }
}

#[derive(Clone, Copy, PartialEq)]
enum FormatPiece {
    /// `0`, or `#` if it is not required.
    Digit {
        required: bool,
    },
    Point,
    Comma,
    Percent,
    Exponent {
        letter: char,
        signed: bool,
        width: usize,
    },
    Text(char),
}

/// The sections of a custom format: for positive numbers, negative ones and zero.
fn sections(format: &str) -> Vec<Vec<FormatPiece>> {
    let (mut sections, mut section) = (Vec::new(), Vec::new());
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        match character {
            ';' => sections.push(std::mem::take(&mut section)),
            '0' | '#' => section.push(FormatPiece::Digit { required: character == '0' }),
            '.' => section.push(FormatPiece::Point),
            ',' => section.push(FormatPiece::Comma),
            '%' => section.push(FormatPiece::Percent),
            '\\' => section.extend(characters.next().map(FormatPiece::Text)),
            '\'' | '"' => section.extend(
                characters.by_ref().take_while(|&next| next != character).map(FormatPiece::Text),
            ),
            _ => {
                let rest = characters.as_str();
                let zeros = rest.strip_prefix(['+', '-']).unwrap_or(rest);
                let after = if matches!(character, 'e' | 'E') {
                    zeros.trim_start_matches('0')
                } else {
                    zeros
                };
                section.push(match zeros.len() - after.len() {
                    0 => FormatPiece::Text(character),
                    width => {
                        characters = after.chars();
                        FormatPiece::Exponent {
                            letter: character,
                            signed: rest.starts_with('+'),
                            width,
                        }
                    }
                });
            }
        }
    }
    sections.push(section);
    sections
}

fn custom(number: Decimal, format: &str) -> String {
    let sections = sections(format);
    let wanted = if number.digits.is_empty() { 2 } else { usize::from(number.negative) };
    match sections.get(wanted).filter(|section| wanted > 0 && !section.is_empty()) {
        Some(section) => lay_out(Decimal { negative: false, ..number }, section),
        None => lay_out(number, &sections[0]),
    }
}

fn lay_out(mut number: Decimal, pieces: &[FormatPiece]) -> String {
    let is_digit = |piece: &FormatPiece| matches!(piece, FormatPiece::Digit { .. });
    let slots = |pieces: &[FormatPiece]| -> Vec<bool> {
        pieces
            .iter()
            .filter(|piece| is_digit(piece))
            .map(|piece| *piece == FormatPiece::Digit { required: true })
            .collect()
    };
    let (before, after) = pieces.split_at(
        pieces.iter().position(|piece| *piece == FormatPiece::Point).unwrap_or(pieces.len()),
    );
    let (whole_slots, fraction_slots) = (slots(before), slots(after));

    // A comma between digits groups them, and each one after the last digit divides by a thousand.
    let first = before.iter().position(is_digit).unwrap_or(before.len());
    let last = before.iter().rposition(is_digit).unwrap_or(before.len());
    let grouped = before[first..last].contains(&FormatPiece::Comma);
    let count = |pieces: &[FormatPiece], wanted| {
        pieces.iter().filter(|&&piece| piece == wanted).count() as i64
    };
    number.point +=
        2 * count(pieces, FormatPiece::Percent) - 3 * count(&before[last..], FormatPiece::Comma);
    let (number, power) =
        if pieces.iter().any(|piece| matches!(piece, FormatPiece::Exponent { .. })) {
            number.scientific(whole_slots.len(), fraction_slots.len())
        } else {
            (number.rounded_to_places(fraction_slots.len()), 0)
        };

    let least_whole = whole_slots.iter().skip_while(|required| !**required).count();
    let least_places =
        fraction_slots.iter().rposition(|required| *required).map_or(0, |index| index + 1);
    let whole = zero_padded(number.whole().trim_start_matches('0').into(), least_whole);
    let fraction = number.fraction(fraction_slots.len());
    let mut fraction = fraction[..fraction.trim_end_matches('0').len().max(least_places)].chars();

    let mut text = String::from(if whole_slots.is_empty() && number.digits.is_empty() {
        ""
    } else {
        number.sign()
    });
    let (mut digits, mut slots_left) = (whole.chars(), whole_slots.len());
    for (index, piece) in pieces.iter().enumerate() {
        match *piece {
            FormatPiece::Digit { .. } if index > before.len() => text.extend(fraction.next()),
            FormatPiece::Point if index > before.len() => {}
            FormatPiece::Digit { .. } | FormatPiece::Point => {
                slots_left = slots_left.saturating_sub(1);
                while digits.as_str().len() > slots_left
                    && let Some(digit) = digits.next()
                {
                    push_digit(&mut text, digit, digits.as_str().len(), grouped);
                }
                if *piece == FormatPiece::Point && !fraction.as_str().is_empty() {
                    text.push('.');
                }
            }
            FormatPiece::Exponent { letter, signed, width } => {
                let sign = if power < 0 {
                    "-"
                } else if signed {
                    "+"
                } else {
                    ""
                };
                text += &format!("{letter}{sign}{}", zero_padded(power.abs().to_string(), width));
            }
            FormatPiece::Comma => {}
            FormatPiece::Percent => text.push('%'),
            FormatPiece::Text(character) => text.push(character),
        }
    }
    text
}
